"""Opening a round and entering it."""

import datetime as dt
import hashlib
import json
import os
from pathlib import Path

import polars as pl
import pytest

import hindcast as api
from pipelines.comparisons.trials.archive import trials_of
from pipelines.comparisons.trials.verifying import seal_faults
from pipelines.errors import InputError, RefusalError
from pipelines.publishing.trial_wording import sensitivity_sentences
from tests.builders import AS_OF, app_reviews, load, reviews, save
from tests.comparisons.trials.organiser import FEW_QUESTIONS, START, Organiser, filled

DAY = dt.timedelta(1)


@pytest.fixture
def organiser(home):
    return Organiser(home, {"app": app_reviews(1500)})


@pytest.fixture
def two_apps(home):
    return Organiser(home, {"app": app_reviews(600), "other": app_reviews(500)})


def answers_of(organiser, audience="app"):
    round_ = organiser.round()
    submission = round_.entry(round_.seals().seals[-1]).submissions[audience]
    return {name: answer.shares for name, answer in submission.answers.items() if answer.shares}


def test_a_receipt_has_the_hashes_of_the_entrants_file_and_of_the_packs_terms(organiser):
    opened = organiser.open()
    assert (opened.round_.terms.first_day, opened.round_.terms.last_day) == (START, AS_OF)
    content = filled(opened).replace(",", ";").encode("utf-16")
    receipt = organiser.submit("Acme", content, 0.92)
    assert receipt.sha256 == hashlib.sha256(content).hexdigest()
    assert receipt.terms_sha256 == hashlib.sha256((opened.folder / "trial.json").read_bytes()).hexdigest()
    assert (receipt.sealed, receipt.sealed_at, receipt.claim) == (True, organiser.now, 0.92)
    assert answers_of(organiser)["rating"] == pytest.approx([0.2] * 5)

    entry = organiser.entries()["Acme"]
    assert (entry.sealed, entry.leakage_safe, entry.sha256) == (True, True, receipt.sha256)
    assert (entry.ndam, entry.verdict, entry.claim_holds, entry.decision) == (None, None, None, "can't tell yet")


def test_entries_close_at_the_first_second_of_the_window(organiser):
    form = filled(organiser.open())
    organiser.now = dt.datetime.combine(START, dt.time.min, dt.UTC) - dt.timedelta(seconds=1)
    receipt = organiser.submit("In time", form)
    organiser.now += dt.timedelta(seconds=1)
    with pytest.raises(RefusalError, match="took entries until its window began"):
        organiser.submit("Late", form)
    assert organiser.submit("In time", form) == receipt
    assert list(organiser.entries()) == ["In time"]


def test_a_clock_that_is_set_back_seals_nothing_once_the_window_has_a_review(organiser):
    form = filled(organiser.open())
    organiser.wait_until(START + 5 * DAY)
    organiser.wait_until(START - DAY, ingest=False)
    with pytest.raises(RefusalError, match="check this machine's clock"):
        organiser.submit("Acme", form)
    with pytest.raises(RefusalError, match="is not in the future"):
        organiser.open("other", starts=START)
    assert [trial.name for trial in trials_of(organiser.store)] == ["spring"]


def test_neither_an_entry_nor_a_claim_is_ever_replaced(organiser):
    first = organiser.open()
    organiser.submit("Acme", filled(first), 0.92)
    with pytest.raises(RefusalError, match="can be replaced"):
        organiser.submit("ACME", filled(first, organiser.history(first.round_)))
    second = organiser.open(starts=AS_OF + DAY)
    with pytest.raises(InputError, match=r"already claimed 0\.92"):
        organiser.submit("acme", filled(second), 0.5)
    receipt = organiser.submit("acme", filled(second))
    assert (receipt.name, receipt.round) == ("Acme", 2)


def test_a_late_file_is_not_entered_in_the_next_round(organiser):
    first = organiser.open()
    organiser.wait_until(START + DAY)
    second = organiser.open()
    assert second.round_.terms.first_day == AS_OF + DAY
    with pytest.raises(RefusalError, match="Round 1 of spring took entries until"):
        organiser.submit("Acme", filled(first))
    undated = '{"rating": [1, 0, 0, 0, 0]}'
    with pytest.raises(InputError, match="pass --round with 1 or 2"):
        organiser.submit("Acme", undated)
    assert organiser.submit("Acme", undated, round_number=2).round == 2


def test_opening_again_writes_the_same_terms_with_the_newer_reviews(organiser):
    first = organiser.open()
    organiser.wait_until(START - DAY)
    again = organiser.open()
    assert not again.is_new
    assert (again.folder / "trial.json").read_bytes() == (first.folder / "trial.json").read_bytes()
    assert again.packs[0].train_reviews > first.packs[0].train_reviews


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"starts": START + DAY}, "already covers app"),
        ({"starts": START - 8 * DAY}, "has begun and not ended"),
        ({"past": True}, "never pooled"),
        ({"past": True, "starts": START}, "leave out either"),
        ({"audiences": ["nobody"]}, "no audience nobody"),
        ({"name": "../up"}, "cannot be called"),
        ({"starts": dt.date.max}, "check the year"),
    ],
)
def test_a_round_that_cannot_be_held_is_refused_and_leaves_nothing(organiser, options, message):
    organiser.open()
    with pytest.raises(InputError, match=message):
        organiser.open(**options)
    assert [len(trial.rounds()) for trial in trials_of(organiser.store)] == [1]
    assert not Path("pack-1").exists()


def test_a_private_audience_is_in_a_pack_only_if_it_is_named(two_apps):
    save(FEW_QUESTIONS + "[audiences.other]\nprivate = true\n", two_apps.home.settings)
    assert [pack.audience for pack in two_apps.open().packs] == ["app"]
    assert [pack.audience for pack in two_apps.open("named", audiences=["other"]).packs] == ["other"]


def test_a_screenings_pack_is_the_same_whatever_the_hidden_reviews_say(home, tmp_path):
    packs = []
    for folder, rating in (("a", 1), ("b", 5)):
        earlier = app_reviews(600).filter(pl.col("created_at") < str(START)).select("created_at", "rating", "text")
        hidden = reviews((40 * rating, 0, rating, f"zebra {rating}")).select("created_at", "rating", "text")
        everything = pl.concat([earlier, hidden]).with_row_index("review_id")
        organiser = Organiser(type(home)(tmp_path / folder), {"app": everything}, AS_OF + DAY)
        pack = organiser.open(past=True).folder.rename(f"pack-{folder}")
        packs.append({path.name: path.read_bytes() for path in pack.iterdir()})
    assert packs[0] == packs[1]
    assert set(packs[0]) == {"README.md", "answers.csv", "pack.json", "reviews.jsonl", "trial.json"}


@pytest.mark.parametrize(
    "content",
    [
        "audience,rating\nApp,5\napp,5\nother,1\n",
        [{"audience": "app", "answers": {"rating": [0, 0, 0, 0, 1]}}, {"audience": "other", "rating": {"1": 1}}],
        [
            {"agent": {"traits": {"audience": "app"}}, "answer": {"rating": 5}},
            {"agent": {"traits": {"audience": "other"}}, "answer": {"rating": 1}},
        ],
        {"agent_extractions": {"A": {"audience": "app", "rating": 5}, "B": {"audience": "other", "rating": 1}}},
    ],
    ids=["respondents", "JSON", "EDSL", "TinyTroupe"],
)
def test_one_file_answers_several_audiences_in_any_form(two_apps, content):
    two_apps.open()
    two_apps.submit("Acme", content)
    assert answers_of(two_apps) == {"rating": [0, 0, 0, 0, 1]}
    assert answers_of(two_apps, "other") == {"rating": [1, 0, 0, 0, 0]}
    assert seal_faults(trials_of(two_apps.store)[0]) == []


def test_a_file_that_could_be_misread_is_refused_and_one_that_skips_an_audience_is_warned_of(two_apps):
    opened = two_apps.open()
    refusals = {
        "rating\n5\n": "names no audience",
        "audience,rating\nthird,5\n": "its audience is 'third'",
        "audience,rating,as_of\napp,5,2026-01-01\n": "no round of spring",
        filled(opened, {}): "still blank",
    }
    for content, message in refusals.items():
        with pytest.raises(InputError, match=message):
            two_apps.submit("Acme", content)
    two_apps.submit("Acme", filled(opened, {("app", "rating"): [0.2] * 5}))
    assert any("answers 0 of the" in each and "about other" in each for each in two_apps.reporter.all)


def test_opening_says_what_the_trial_can_detect(organiser):
    one_round = organiser.open().sensitivity
    assert 0.03 < one_round.smallest_lead < 0.1
    assert organiser.open(starts=AS_OF + DAY).sensitivity.smallest_lead < one_round.smallest_lead
    short = organiser.open("short", days=30).sensitivity
    assert short.smallest_lead is None
    assert "no verdict until round 3" in " ".join(sensitivity_sentences(short, 30))
    assert organiser.open("shorter", days=1).sensitivity.thin_audiences == ["app"]


class Killed(BaseException):
    pass


def test_an_interruption_at_any_write_loses_no_entry_and_leaves_no_half_round(organiser, monkeypatch):
    form = filled(organiser.open())
    first = organiser.submit("First", form)
    fsync = os.fsync

    def interrupted(action, writes):
        remaining = iter(range(writes))

        def write_or_die(file):
            if next(remaining, None) is None:
                raise Killed
            fsync(file)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", write_or_die)
            with pytest.raises(Killed):
                action()

    for writes in range(3):
        interrupted(lambda: organiser.submit("Second", form + "\n"), writes)
        interrupted(lambda: organiser.open(starts=AS_OF + DAY), writes)
        result = organiser.result()
        assert ([entry.receipts for entry in result.entries], len(result.rounds)) == ([[first]], 1)
    organiser.submit("Second", form + "\n")
    assert organiser.open(starts=AS_OF + DAY).round_.terms.number == 2
    assert list(organiser.entries()) == ["First", "Second"]
    assert seal_faults(trials_of(organiser.store)[0]) == []


def test_the_commands_seal_a_file_a_model_and_a_python_answerer(home, store, hindcast, model):
    class Latest:
        def answer(self, question, reviews):
            if question.family == "rating":
                return [(reviews["rating"] == int(option)).mean() for option in question.options]
            return None

    save(FEW_QUESTIONS, home.settings)
    load(store, app_reviews(600))
    (opened,) = hindcast("trial", "open", "spring", "--out", "pack", "--json").documents
    assert opened["audiences"][0]["test_start"] == str(dt.datetime.now(dt.UTC).date() + 7 * DAY)
    file = save("rating\n5\n")
    for claim in ("1.5", "0", "high", "nan"):
        assert hindcast("trial", "submit", "spring", file, "--name", "A", "--claim", claim).status == 2
    receipt = hindcast("trial", "submit", "spring", file, "--name", "<b>A</b>", "--claim", "92%")
    assert hashlib.sha256(file.read_bytes()).hexdigest() in receipt.out

    llm = ("trial", "submit", "spring", "--engine", "llm", "--model", "m", "--json")
    (estimate,) = hindcast(*llm, "--dry-run").documents
    assert not model.requests
    assert hindcast(*llm).status == 0
    assert len(model.requests) == estimate["calls"] == 2 * opened["audiences"][0]["questions"]
    assert api.submit("spring", Latest(), name="Latest").sealed

    (result,) = hindcast("trial", "result", "spring", "--json").documents
    expected = [("<b>A</b>", 0.92, True), ("m", None, True), ("Latest", None, True)]
    assert [(each["name"], each["claim"], each["leakage_safe"]) for each in result["entries"]] == expected
    assert seal_faults(trials_of(store)[0]) == []
    assert "<b>A</b>" not in (home.trials / "spring.html").read_text()
    assert json.loads(Path("pack/pack.json").read_text())["as_of"] == opened["audiences"][0]["test_end"]
