import json

import pytest

from pipelines.config.settings import Overrides, Settings
from pipelines.text.masking import mask_contacts
from tests.builders import save
from tests.publishing.reading import SECRET, files, mentions, published, small_run, store_run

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


def test_damage_cannot_keep_a_private_audience_public_and_a_misnamed_one_is_pointed_out(hindcast, home, store):
    run = small_run(store, "unreleased")
    save("[audiences.unrelease]\nprivate = true", home.settings)
    assert "no audience has that name, so it hides none of unreleased" in hindcast("refresh").err
    save("torn", store.shelf("unreleased").runs / f"{run.run_id}.json")
    save("[audiences.unreleased]\nprivate = true", home.settings)
    assert (hindcast("publish").status, mentions(home, "unreleased")) == (2, [])
