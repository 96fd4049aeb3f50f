"""Scoring a trial, deciding about its entrants, and showing the result."""

import datetime as dt
import json
import shutil

import jsonschema
import polars as pl
import pytest

from pipelines.comparisons.trials.archive import BrokenSealError, Seals, find_trial, sha256
from pipelines.comparisons.trials.verifying import seal_faults
from pipelines.config.home import Home
from pipelines.errors import RefusalError
from pipelines.method.labels import codebook
from pipelines.publishing import trial_wording
from pipelines.publishing.site import publish, take_down
from pipelines.publishing.verifying import verify
from pipelines.publishing.view import whole_view
from pipelines.scoring.archive import load_run
from pipelines.scoring.retraction import undo_ingest
from pipelines.store.files import write_document
from tests.builders import AS_OF, app_reviews, by_id, erase, load, reviews, save
from tests.comparisons.trials.organiser import FEW_QUESTIONS, START, Organiser, filled

DAY = dt.timedelta(1)
DUE = AS_OF + 3 * DAY
PUBLIC = FEW_QUESTIONS + "[report]\npublic_trials = ['spring']\n"


def surprising_reviews():
    """A bad release in the window leaves room for an entrant to beat history."""
    return app_reviews(4000, bad_release=70)


@pytest.fixture(scope="module")
def _finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        organiser = Organiser(Home(folder / "home"), {"app": surprising_reviews()})
        opened = organiser.open()
        edge = organiser.with_an_edge(opened.round_, 0.6)
        ratings_only = {key: shares for key, shares in edge.items() if "rating" in key[1]}
        organiser.submit("Flat", filled(opened), 0.92)
        organiser.submit("Edge", filled(opened, edge))
        organiser.submit("Picky", filled(opened, ratings_only))
        organiser.submit("No rating", filled(opened, edge | {("app", "rating"): [""] * 5}))
        organiser.submit("Cheat", filled(opened, organiser.with_an_edge(opened.round_, 1)), 0.9)
        organiser.wait_until(START - DAY)
        organiser.submit("Copy", filled(opened, organiser.history(opened.round_)), 0.5)
        organiser.wait_until(DUE)
        organiser.result()
    return organiser


@pytest.fixture
def finished(_finished, home):
    shutil.copytree(_finished.home.root, home.root, symlinks=True)
    organiser = Organiser(home, {}, DUE)
    organiser.reviews = _finished.reviews
    return organiser


def stored_runs(organiser, number=1, trial="spring"):
    scores = organiser.round(number, trial).scores().audiences["app"]
    return {name: load_run(organiser.store.for_audience("app"), run_id) for name, run_id in scores.runs.items()}


def test_only_a_real_edge_on_the_whole_questionnaire_is_a_reason_to_buy(finished):
    entries = finished.entries()
    assert {name: (each.verdict, each.decision, each.claim_holds) for name, each in entries.items()} == {
        "Edge": ("beats", "buy", None),
        "Copy": ("no better", "don't buy", True),
        "Flat": ("loses", "don't buy", False),
        "Picky": ("beats", "can't tell yet", None),
        "No rating": ("beats", "can't tell yet", None),
        "Cheat": (None, "can't tell yet", None),
    }
    assert (entries["Edge"].rank, entries["Cheat"].rank, entries["Cheat"].leakage_safe) == (1, None, False)
    assert entries["No rating"].coverage > 0.9
    assert "Find out whether it saw the reviews" in trial_wording.cautions(entries["Cheat"])[0]
    assert entries["Picky"].ndam < entries["Flat"].ndam
    assert "History alone reaches that claim too" in trial_wording.claim_sentence(entries["Copy"])
    assert all(run.leakage_safe is True for run in stored_runs(finished).values())


def test_the_scores_follow_from_the_reviews_and_history_counts_those_after_the_pack(finished):
    written = finished.reviews["app"].with_columns(day=pl.col("created_at").str.head(10))
    hidden, earlier = written.filter(pl.col("day") >= str(START)), written.filter(pl.col("day") < str(START))
    rating = by_id(stored_runs(finished)["Flat"])["rating"]
    real = [(hidden["rating"] == stars).mean() for stars in range(1, 6)]
    assert rating.ndam["audience"] == pytest.approx(sum(min(0.2, share) for share in real))
    assert sum(rating.training_counts.ever) == earlier.height


def test_a_changed_setting_does_not_reach_a_trial_but_changed_labels_are_caught(finished, monkeypatch):
    before = finished.entries()
    save(
        "[themes]\nbuiltin = false\npatterns = { price = 'crash' }\n[questions]\nmin_answers = 500",
        finished.home.settings,
    )
    finished.round().scores_path.unlink()
    assert finished.entries() == before

    finished.round().scores_path.unlink()
    mentions = codebook.mentions
    monkeypatch.setattr(
        codebook, "mentions", lambda reviews, topic: mentions(reviews, topic) & (topic.name != "pricing")
    )
    with pytest.raises(RefusalError, match="not labelled as they were"):
        finished.result()
    assert [fault.found for fault in seal_faults(find_trial(finished.store, "spring"))] == ["other labels"]


@pytest.mark.parametrize(
    ("pattern", "old", "new"),
    [
        ("entries/*.csv", b"0.", b"0.0"),
        ("entries/*.answers.json", b"0.", b"0.0"),
        ("labellers/app.json", b"refund", b"refunds"),
        ("trial.json", b'"min_answers": 30', b'"min_answers": 31'),
        ("seals.json", b'"claim":0.92', b'"claim":0.52'),
        ("seals.json", b"2026-03-26", b"2026-03-25"),
        ("entries/*.csv", None, None),
    ],
)
def test_a_changed_or_deleted_file_is_caught(finished, hindcast, pattern, old, new):
    path = min(finished.round().root.glob(pattern))
    if old:
        assert old in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old, new, 1))
    else:
        path.unlink()
    with pytest.raises(BrokenSealError):
        finished.result()
    verified = hindcast("verify", "--json")
    assert (verified.status, [each["file"] for each in verified.documents[0]["differences"]]) == (1, [str(path)])


def test_answers_that_are_swapped_under_a_new_checksum_no_longer_fit_the_entrants_file(finished):
    round_ = finished.round()
    seals = {seal.name: seal for seal in round_.seals().seals}
    seals["Flat"] = seals["Flat"].model_copy(update={"answers_sha256": seals["Edge"].answers_sha256})
    write_document(round_.seals_path, Seals.of(round_.terms_sha256, list(seals.values())))
    assert finished.entries()["Flat"].verdict == "beats"
    assert [fault.found for fault in seal_faults(find_trial(finished.store, "spring"))] == ["other answers"]


def test_one_entrants_run_cannot_stand_for_anothers(finished):
    runs = finished.round().scores().audiences["app"].runs
    path = finished.round().scores_path
    path.write_text(path.read_text().replace(runs["Flat"], runs["Edge"]))
    with pytest.raises(BrokenSealError, match=r"scores\.json"):
        finished.result()


def test_a_trial_is_public_only_while_it_is_listed_and_its_audience_is_public(finished):
    home, page = finished.home, finished.home.site / "accuracy/trials/spring/index.html"

    def published():
        return b"".join(path.read_bytes() for path in home.site.rglob("*") if path.is_file())

    publish(home, finished.workspace.settings, finished.now)
    assert b"Picky" not in published()
    assert list(whole_view(home, finished.workspace.settings, finished.now).trials) == ["spring"]
    for withdrawal in (FEW_QUESTIONS, PUBLIC + "[audiences.app]\nprivate = true"):
        save(PUBLIC, home.settings)
        publish(home, finished.workspace.settings, finished.now)
        assert "Buy: Edge." in page.read_text()
        save(withdrawal, home.settings)
        assert take_down(home, finished.workspace.settings)
        assert b"Picky" not in published()


def test_the_published_result_fits_its_schema_and_is_verified(finished):
    save(PUBLIC, finished.home.settings)
    settings, site = finished.workspace.settings, finished.home.site / "accuracy"
    publish(finished.home, settings, finished.now)
    result, schema = (
        json.loads((site / name).read_bytes()) for name in ("trials/spring/result.json", "trial.schema.json")
    )
    jsonschema.validate(result, schema)
    verification = verify(finished.home, settings)
    assert (verification.seals, verification.runs, verification.differences) == (6, 6, [])


@pytest.fixture
def one_entrant(home):
    organiser = Organiser(home, {"app": app_reviews(1200)})
    organiser.submit("Flat", filled(organiser.open()))
    return organiser


def test_until_the_lag_has_passed_there_are_counts_and_no_score(one_entrant):
    ready = []
    for today, stage in ((START + 25 * DAY, "running"), (DUE - DAY, "waiting")):
        one_entrant.wait_until(today)
        result = one_entrant.result()
        (round_,) = result.rounds
        assert (round_.stage, round_.days_left, result.entries[0].ndam) == (stage, (DUE - today).days, None)
        ready.append(round_.windows[0].questions_ready)
    assert 0 < ready[0] < ready[1] < round_.windows[0].questions
    assert not list(one_entrant.store.for_audience("app").runs.glob("*"))
    assert "1 day to go" in (one_entrant.home.trials / "spring.html").read_text()
    one_entrant.wait_until(DUE)
    assert one_entrant.entries()["Flat"].verdict == "loses"
    run = stored_runs(one_entrant)["Flat"]
    assert (len(run.questions), len(run.skipped)) == (ready[1], round_.windows[0].questions - ready[1])


@pytest.mark.slow
def test_late_undone_and_erased_reviews_are_followed(one_entrant):
    def scored_reviews():
        return one_entrant.result().rounds[0].windows[0].test_reviews

    one_entrant.wait_until(DUE, ingest=False)
    assert "held-out reviews" in one_entrant.result().rounds[0].windows[0].no_score_reason
    one_entrant.wait_until(DUE)
    before = scored_reviews()
    late = load(one_entrant.store, reviews((3, 10, 1, "A late one")), now=one_entrant.now)
    assert scored_reviews() == before + 3
    publish(one_entrant.home, one_entrant.workspace.settings, one_entrant.now)
    undo_ingest(one_entrant.store.for_audience("app"), late.ingest_id)
    publish(one_entrant.home, one_entrant.workspace.settings, one_entrant.now)
    assert "have been taken back" in (one_entrant.home.trials / "spring.html").read_text()
    assert scored_reviews() == before
    erase(one_entrant.store, "app-1199")
    assert (scored_reviews(), stored_runs(one_entrant)["Flat"].holdout.test_reviews) == (before - 1, before - 1)


def test_an_erasure_names_the_pack_and_an_entry_that_quotes_the_review(one_entrant):
    review = one_entrant.reviews["app"].filter(pl.col("text").str.len_chars() > 60).row(0, named=True)
    content = pl.DataFrame({"rating": [5], "read": [review["text"]]}).write_csv()
    one_entrant.submit("Quoting", content)
    copies = {copy.kind: copy.where for copy in erase(one_entrant.store, review["review_id"]).unreached}
    assert copies["pack"].endswith("pack-0")
    assert sha256(content.encode()) in copies["entry"]


def test_a_screening_rules_an_entrant_out_and_never_in(home):
    organiser = Organiser(home, {"app": surprising_reviews()}, DUE)
    opened = organiser.open(past=True)
    organiser.submit("Edge", filled(opened, organiser.with_an_edge(opened.round_, 0.6)))
    organiser.submit("Flat", filled(opened))
    organiser.open("later")
    organiser.submit("Shown", filled(opened, organiser.history(opened.round_)))
    entries = organiser.entries()
    assert entries["Edge"].record.conclusion.overall.finding == "beats"
    assert {name: (each.sealed, each.leakage_safe, each.verdict, each.decision) for name, each in entries.items()} == {
        "Edge": (False, None, "not enough evidence", "can't tell yet"),
        "Flat": (False, None, "loses", "don't buy"),
        "Shown": (False, False, "the same", "don't buy"),
    }
    assert "never in" in (home.trials / "spring.html").read_text()


@pytest.mark.slow
@pytest.mark.thorough
def test_rounds_and_audiences_are_pooled_and_a_missing_round_is_caught(home):
    first_start = AS_OF - 3 * 60 * DAY + DAY
    organiser = Organiser(home, {"app": app_reviews(2500, 0), "other": app_reviews(2000, 0)}, first_start - 7 * DAY)
    for number in range(3):
        organiser.wait_until(first_start + (60 * number - 7) * DAY)
        opened = organiser.open(days=60)
        organiser.submit("Flat", filled(opened))
        if number == 2:
            organiser.submit("Newcomer", filled(opened), 0.1)
        organiser.submit("Cheat", filled(opened, organiser.with_an_edge(opened.round_, 1) if number else None))
    organiser.wait_until(DUE)
    entries = organiser.entries()
    overall = entries["Flat"].record.conclusion.overall
    assert (overall.finding, overall.windows, overall.audiences) == ("loses", 6, 2)
    boards = [window.leaderboard for each in organiser.result().rounds for window in each.windows]
    scores = [entry.ndam for board in boards for entry in board.entries if entry.name == "Flat (outside)"]
    assert entries["Flat"].ndam == pytest.approx(sum(scores) / 6)
    assert (entries["Flat"].rank, entries["Newcomer"].rank, entries["Newcomer"].claim_holds) == (2, None, True)
    assert (entries["Newcomer"].missed_rounds, entries["Cheat"].refused_rounds) == ([1, 2], [2, 3])
    assert entries["Cheat"].decision == "don't buy"
    shutil.rmtree(organiser.round(2).root)
    with pytest.raises(BrokenSealError, match="spring/2 is not"):
        organiser.result()


@pytest.mark.slow
def test_the_sample_has_a_finished_trial_with_each_decision(home, hindcast):
    assert "trials/vendors.html" in hindcast("run", "--sample", "--earlier-windows", 1).err
    shown = hindcast("trial", "result", "vendors", "--home", home.sample.root).out
    assert "Buy: Vendor C. Don’t buy: Vendor A. Can’t tell yet: Vendor B." in shown
