"""What stays off the public site, and how it comes down if it was there."""

import json
import zipfile
from pathlib import Path

import pytest

from pipelines.config.settings import Overrides, Settings
from pipelines.errors import DamageError
from pipelines.method.text.masking import mask_contacts
from pipelines.publishing.documents import changing_documents
from pipelines.publishing.view import whole_view
from tests.builders import NOW, load, save
from tests.publishing.reading import SECRET, SMALL, Page, document, files, mentions, published, small_run, store_run

HIDDEN = {"audiences": {"unreleased": {"private": True}, "slice": {"app": "unreleased"}}}


def test_a_private_audience_leaves_no_trace_and_stays_private_until_told(hindcast, home, store):
    small_run(store)
    published(home)
    alone, hidden = files(home), small_run(store, "unreleased")
    published(home, audiences={"slice": {"app": "unreleased"}})
    assert mentions(home, hidden.run_id)
    published(home, **HIDDEN)
    assert files(home) == alone

    done = hindcast("publish", "--config", save("", "other.toml"))
    assert "unreleased was made private" in done.err
    assert mentions(home, "unreleased", hidden.run_id) == []
    assert len(published(home, audiences={"unreleased": {"private": False}})["headline"]["members"]) == 2


def test_an_experiment_is_published_only_by_name_and_never_in_the_headline(hindcast, home, store):
    run = small_run(store)
    tried = store_run(store, chosen=Settings().method(Overrides(test_days=30)), experiment=True)
    before = published(home)
    assert mentions(home, tried.run_id) == []
    assert published(home, report={"public_experiments": [tried.run_id]}) == before
    page = files(home)[f"runs/{tried.run_id}.html"].decode()
    assert f"--as-of {run.as_of} --test-days 30" in page
    assert {"feed.xml", "index.html", "app.json"}.isdisjoint(mentions(home, tried.run_id))
    save("[report]\npublic_experiments = ['mistyped']", home.settings)
    assert "'mistyped', which is no stored run" in hindcast("publish").err
    assert mentions(home, tried.run_id) == []


def test_a_review_is_quoted_only_on_request_and_erasing_it_takes_the_quote_too(hindcast, home, store):
    run = small_run(store)
    published(home)
    assert mentions(home, SECRET, *(each.version for each in run.personas[0].typical_reviews)) == []
    save("[report]\nquote_reviews = true", home.settings)
    hindcast("publish")
    assert (mentions(home, SECRET), mentions(home, "me@example.com")) == (["audiences/app/index.html"], [])
    quoted = files(home)["audiences/app/index.html"].count(SECRET.encode())
    assert hindcast("erase", run.personas[0].typical_reviews[0].review_id).status == 0
    pages = home.root.glob(".sites/*/accuracy/audiences/app/index.html")
    assert [page.read_text().count(SECRET) for page in pages] == [quoted - 1]
    assert json.loads(hindcast("verify", "--json").out)["differences"] == []


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("mail a.b+c@mail.example.co.uk.", "mail [e-mail]."),
        ("call +44 (0)20 7946-0958 or 010.1234.5678!", "call [number] or [number]!"),
        ("(555) 010 9999 or 555 - 010 - 9999 or 0171 / 123 456", "[number] or [number] or [number]"),
        ("since 2024-01-15, 5.12.1 costs 1,299.99 @ home. Bad", "since 2024-01-15, 5.12.1 costs 1,299.99 @ home. Bad"),
    ],
)
def test_contact_details_are_masked(text, masked):
    assert mask_contacts(text) == masked


def test_its_own_damage_cannot_keep_a_private_audience_public(hindcast, home, store):
    run = small_run(store, "unreleased")
    published(home)
    tear(store, run)
    save("[audiences.unreleased]\nprivate = true", home.settings)
    assert (hindcast("publish").status, mentions(home, "unreleased")) == (2, [])


def test_nothing_is_published_or_bundled_while_a_private_section_names_no_audience(hindcast, home, store):
    small_run(store, "unreleased")
    save("[audiences.unrelease]\nprivate = true", home.settings)
    for command in (["publish"], ["publish", "--config", save("", "other.toml")], ["frame", "snapshot", "b.zip"]):
        done = hindcast(*command)
        assert (done.status, "in case it means unreleased" in done.last_words) == (2, True)
    assert (home.site.exists(), Path("b.zip").exists()) == (False, False)
    (home.inbox / "unrelease").mkdir(parents=True)
    assert published(home)["status"] == "published"


@pytest.mark.parametrize("other", ["", "[audiences.unreleased]\nprivate = false"])
def test_other_settings_cannot_publish_what_the_homes_own_make_private(hindcast, home, store, other):
    small_run(store), small_run(store, "unreleased")
    published(home)
    save("[audiences.unreleased]\nprivate = true", home.settings)
    assert (hindcast("publish", "--config", save(other, "other.toml")).status, mentions(home, "unreleased")) == (0, [])


def tear(store, run):
    save("torn", store.for_audience(run.audience).run_file(run.run_id))


def site_beside_damage(home, store, **report):
    """A site of three audiences, of which `broken` then loses a run. Returns the run of `unreleased`."""
    _, broken, unreleased = (small_run(store, name) for name in ("app", "broken", "unreleased"))
    published(home, report=report)
    tear(store, broken)
    return unreleased


def test_another_audiences_damage_leaves_the_site_standing_until_something_must_come_down(home, store):
    site_beside_damage(home, store)
    before = files(home)
    with pytest.raises(DamageError):
        published(home)
    assert files(home) == before
    with pytest.raises(DamageError, match="is off the site"):
        published(home, **HIDDEN)
    assert (mentions(home, "unreleased"), len(list(home.root.glob(".sites/*")))) == ([], 1)
    entries = {each["audience"]: each for each in document(home, "report.json")["audiences"]}
    assert (entries["app"]["status"], "cannot be read" in entries["broken"]["reason"]) == ("scored", True)


@pytest.mark.parametrize("change", ["erase", "stop quoting"])
def test_a_quote_comes_down_despite_damage(hindcast, home, store, change):
    run = site_beside_damage(home, store, quote_reviews=True)
    assert mentions(home, SECRET)
    save(f"[report]\nquote_reviews = {str(change == 'erase').lower()}", home.settings)
    erase = ("erase", run.personas[0].typical_reviews[0].review_id, "--audience", "unreleased")
    assert (hindcast(*(erase if change == "erase" else ["publish"])).status, mentions(home, SECRET)) == (2, [])


def test_an_experiment_that_is_no_longer_named_comes_down_despite_damage(home, store):
    load(store, SMALL)
    tried = store_run(store, chosen=Settings().method(Overrides(test_days=30)), experiment=True)
    site_beside_damage(home, store, public_experiments=[tried.run_id])
    assert mentions(home, tried.run_id)
    with pytest.raises(DamageError):
        published(home)
    assert mentions(home, tried.run_id) == []


def test_a_private_audience_comes_down_despite_a_misspelling_or_a_broken_dagster(hindcast, home, store):
    small_run(store), small_run(store, "unreleased")
    published(home)
    small_run(store, "newcomer")
    save("[audiences.unreleased]\nprivate = true\n[audiences.newcome]\nprivate = true", home.settings)
    save("a file in place of its folder", home.dagster)
    assert (hindcast("publish").status, mentions(home, "unreleased", "newcomer")) == (2, [])
    assert document(home, "app.json")["status"] == "scored"


def test_the_site_goes_altogether_where_nothing_can_be_drawn(home, store):
    small_run(store), small_run(store, "unreleased")
    published(home)
    save("torn", store.audits / "set.json")
    with pytest.raises(DamageError, match="is down until"):
        published(home, **HIDDEN)
    assert (home.site.is_symlink(), list(home.root.glob(".sites/*"))) == (False, [])


def test_the_app_describes_the_site_as_it_stands(home, store):
    small_run(store), small_run(store, "unreleased")

    def app_page(path):
        view = whole_view(home, Settings.model_validate(HIDDEN), NOW)
        return " ".join(Page(changing_documents(view)[path]().decode()).text.split())

    published(home)
    assert "over 2 audiences" in app_page("index.html")
    assert all("still shows unreleased" in app_page(path) for path in ("index.html", "audiences/unreleased/index.html"))
    published(home, **HIDDEN)
    assert ("over 1 audience," in app_page("index.html"), "still shows" in app_page("index.html")) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("source", [(), ("--frame", "base")])
def test_a_bundle_has_a_private_audience_only_by_name(hindcast, home, store, source):
    load(store, SMALL), load(store, SMALL, "unreleased")
    hindcast("frame", "freeze", "base")
    save("[audiences.unreleased]\nprivate = true", home.settings)

    def bundled(file, *flags):
        assert hindcast("frame", "snapshot", file, *source, *flags).status == 0
        with zipfile.ZipFile(file) as archive:
            return any(b"unreleased" in name.encode() + archive.read(name) for name in archive.namelist())

    assert (bundled("a.zip"), bundled("b.zip", "--audience", "app", "--audience", "unreleased")) == (False, True)


@pytest.mark.parametrize(
    "settings",
    [
        "[audiences.unrelaesed]\nprivate = true",
        "[audiences.unreleased]\nprivate = true\n[nightlyy]\nat = 1",
        "[report]\nurl = 'unclosed\n[audiences.unreleased]\nprivate = true",
    ],
)
@pytest.mark.parametrize("other", [False, True])
def test_a_mistake_in_the_settings_does_not_keep_a_private_audience_up(hindcast, home, store, settings, other):
    small_run(store), small_run(store, "unreleased")
    published(home)
    save(settings, home.settings)
    done = hindcast("publish", *(["--config", save("", "other.toml")] if other else []))
    assert (done.status, mentions(home, "unreleased"), document(home, "app.json")["status"]) == (2, [], "scored")
