"""The real server on loopback, asked with paths exactly as they are written."""

import functools
import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from pipelines.config.settings import Overrides, Settings
from pipelines.publishing.auth import Authenticator
from pipelines.publishing.rate_limit import MOST_FROM_ONE_ADDRESS, MOST_IN_ALL, PERIOD_SECONDS, GuessLimit, weakness
from tests.builders import save
from tests.publishing.reading import SECRET, Page, published, small_run, store_run
from tests.servers import TOKEN, ask, serving_site

BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def hidden(home, store):
    """The run of a private audience, in a home that has a public one too."""
    save("[audiences.unreleased]\nprivate = true", home.settings)
    small_run(store)
    run = small_run(store, "unreleased")
    published(home, audiences={"unreleased": {"private": True}})
    return run


def use_clock(monkeypatch, clock):
    monkeypatch.setattr("pipelines.publishing.app.Authenticator", functools.partial(Authenticator, clock=clock))


def test_public_files_have_etags_and_cors(home, hidden):
    with serving_site(home) as address:
        first = ask(address, "/accuracy/report.json")
        unchanged = {"If-None-Match": first.headers["ETag"]}
        published(home)
        again = ask(address, "/accuracy/report.json", unchanged)
        assert (first.status, again.status, again.text) == (200, 304, "")
        assert first.headers["Access-Control-Allow-Origin"] == again.headers["Access-Control-Allow-Origin"] == "*"
        preflight = {"Origin": "https://example.com", "Access-Control-Request-Method": "GET"}
        preflight["Access-Control-Request-Headers"] = "if-none-match"
        assert ask(address, "/accuracy/app.json", preflight, "OPTIONS").status == 200
        assert "Access-Control-Allow-Origin" not in ask(address, "/app/accuracy/report.json", BEARER).headers
        assert ask(address, "/accuracy/feed.xml").headers["Content-Type"] == "application/atom+xml"
        published(home, report={"stale_after_days": 0})
        assert ask(address, "/accuracy/report.json", unchanged).status == 200


@pytest.mark.parametrize("token", [TOKEN, None, ""])
def test_without_the_token_nothing_private_is_served(home, hidden, token, monkeypatch):
    use_clock(monkeypatch, itertools.count(step=PERIOD_SECONDS).__next__)  # So that every guess is looked at.
    private = ["", "/", "/report.json", "/unreleased.json", "/audiences/app/", f"/runs/{hidden.run_id}.json"]
    stored = f"store/audiences/unreleased/runs/{hidden.run_id}.json.gz"
    assert (home.root / stored).exists()
    outside = [f"/accuracy/{up * count}{stored}" for up in ("../", "%2e%2e/", "..%2f") for count in (1, 2, 3)]
    outside += [f"/{stored}", f"/{home.root}/{stored}", "/../../hindcast.toml", "/accuracy/%00", "/" + "a" * 300]
    (home.site / "accuracy/link.json").symlink_to(home.root / stored)
    outside += ["/accuracy/link.json", "/accuracy/unreleased.json", f"/accuracy/runs/{hidden.run_id}.json"]
    wrong = [{}, {"Authorization": "Bearer "}, {"Authorization": f"Bearer {TOKEN}x"}, {"Authorization": "Bearer é"}]
    with serving_site(home, token) as address:
        wrong += [{"Cookie": f"hindcast-{address.rpartition(':')[2]}={value}"} for value in ("", TOKEN)]
        refused = [ask(address, f"/app/accuracy{path}", headers) for path in private for headers in wrong]
        refused += [ask(address, "/app/sign-in", method="POST", form={"token": guess}) for guess in ("", "é")]
        missing = [ask(address, f"{root}{path}", BEARER) for path in outside[:9] for root in ("", "/app")]
        missing += [ask(address, path) for path in outside]
    assert {each.status for each in refused} == {401 if token else 403}
    assert {each.status for each in missing} <= {403, 404}
    page = Page(missing[-1].text)
    assert (missing[-1].status, "There is no such page." in page.text, page.links) == (404, True, ["/accuracy/"])
    for each in refused + missing:
        assert "Set-Cookie" not in each.headers
        assert not any(word in each.text for word in (SECRET, "private = true", '"ndam"', "NDAM"))


def test_with_the_token_the_app_has_everything(home, store, hidden):
    tried = store_run(store, chosen=Settings().method(Overrides(test_days=30)), experiment=True)
    with serving_site(home) as address:
        front = ask(address, "/app/accuracy/", BEARER)
        assert all(word in front.text for word in ("unreleased", tried.run_id, "On disk", "The public site"))
        assert front.headers["Cache-Control"] == "no-store"
        assert SECRET in ask(address, "/app/accuracy/audiences/unreleased/", BEARER).text
        assert json.loads(ask(address, f"/app/accuracy/runs/{tried.run_id}.json", BEARER).text)["experiment"]
        store.for_audience("unreleased").run_file(hidden.run_id).write_text("{}")
        broken = ask(address, "/app/accuracy/", BEARER)
        assert (broken.status, f"{hidden.run_id}.json.gz is missing or damaged" in broken.text) == (500, True)


def test_signing_in_leads_only_into_the_app_and_signing_out_ends_the_session(home, hidden):
    with serving_site(home) as address:
        done = ask(address, "/app/sign-in", method="POST", form={"token": TOKEN, "next": "//example.com/"})
        cookie = {"Cookie": done.headers["Set-Cookie"].partition(";")[0]}
        assert (done.headers["Location"], TOKEN in cookie["Cookie"]) == ("/app/accuracy/", False)
        assert "HttpOnly" in done.headers["Set-Cookie"]
        assert ask(address, "/app/accuracy/unreleased.json", cookie).status == 200
        ask(address, "/app/sign-out", cookie, "POST")
        assert ask(address, "/app/accuracy/unreleased.json", cookie).status == 401


def test_wrong_guesses_are_limited_by_header_and_by_form_and_hold_up_nobody_else(home, hidden, monkeypatch):
    now = [1000.0]
    use_clock(monkeypatch, lambda: now[0])
    with serving_site(home) as address:

        def by_header(token):
            return ask(address, "/app/accuracy/report.json", {"Authorization": f"Bearer {token}"})

        def by_form(token):
            return ask(address, "/app/sign-in", method="POST", form={"token": token})

        cookie = {"Cookie": by_form(TOKEN).headers["Set-Cookie"].partition(";")[0]}
        with ThreadPoolExecutor(8) as pool:
            statuses = list(pool.map(lambda guess: guess("wrong").status, [by_header, by_form] * 20))
        assert sorted(statuses) == [401] * MOST_FROM_ONE_ADDRESS + [429] * (40 - MOST_FROM_ONE_ADDRESS)
        for guess in (by_header, by_form):
            right, wrong = guess(TOKEN), guess("wrong")
            assert (right.status, right.headers["Retry-After"], right.text) == (429, "60", wrong.text)
        assert ask(address, "/accuracy/report.json").status == 200
        assert ask(address, "/app/accuracy/report.json", cookie).status == 200
        now[0] += PERIOD_SECONDS
        assert (by_header(TOKEN).status, by_form(TOKEN).status) == (200, 303)


def test_one_address_cannot_lock_out_another_and_many_addresses_share_one_limit():
    limit = GuessLimit(lambda: 0.0)
    for _ in range(100):
        limit.attempt("one", lambda: False)
    assert limit.attempt("other", lambda: True).is_right
    looked_at = [not limit.attempt(str(address), lambda: False).wait_seconds for address in range(1000)]
    assert sum(looked_at) == MOST_IN_ALL - MOST_FROM_ONE_ADDRESS


def test_a_random_token_is_strong_enough():
    seeded = random.Random(0)
    assert not any(weakness(seeded.randbytes(size).hex()) for size in (12, 16, 24) for _ in range(300))


def test_only_the_app_has_a_box_for_questions_and_it_calls_no_model(home, hidden, model):
    save("[audiences.unreleased]\nprivate = true\n[personas]\nengine = 'llm'\n[llm]\nmodel = 'm'", home.settings)
    hostile = "<script>alert(1)</script>"
    asked = "audiences/unreleased/ask?" + urlencode(
        {"question": f"What do people love? {hostile}", "options": f"zebra\r\n\r\n</textarea>{hostile}"}
    )
    with serving_site(home) as address:
        assert 'action="ask"' not in ask(address, "/accuracy/audiences/app/").text
        assert 'action="ask"' in ask(address, "/app/accuracy/audiences/app/", BEARER).text
        refused = [ask(address, f"/{root}/{asked}").status for root in ("accuracy", "app/accuracy")]
        missing = ask(address, "/app/accuracy/audiences/nobody/ask?question=Why", BEARER).status
        hostile_page = Page(ask(address, f"/app/accuracy/{asked}", BEARER).text)
        answer = ask(
            address, "/app/accuracy/audiences/app/ask?question=What+do+people+love&options=zebra%0Aads", BEARER
        )
        mistake = ask(address, "/app/accuracy/audiences/app/ask?question=Why&options=one", BEARER).text
    assert (refused, missing, model.requests) == ([404, 401], 404, [])
    assert (hostile in hostile_page.text, len(hostile_page.scripts)) == (True, 1)
    assert all(words in Page(answer.text).text for words in ("zebra, read as zebra (40 reviews)", "[e-mail]"))
    assert "on a line of its own" in mistake
