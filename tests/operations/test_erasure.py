"""Erasing a review from every place in the home, and naming the others."""

import json
from pathlib import Path

import pytest

from pipelines.comparisons.frames import erasing as frame_erasing
from pipelines.config.settings import Settings
from pipelines.errors import DamageError, InputError
from pipelines.method.llm.cache import Cache
from pipelines.method.llm.reply import Reply
from pipelines.operations.erasure import ReviewEraser, find_reviews
from pipelines.reviews.corpus import count_reviews
from pipelines.scoring.archive import load_run, store_outcome
from pipelines.scoring.frame import find_frame
from pipelines.scoring.retraction import redo_ingest, undo_ingest
from pipelines.workflows import erase as erase_workflow
from pipelines.workflows.workspace import Workspace
from tests.builders import app_reviews, day, erase, evaluate, everything_in, load, save
from tests.comparisons.frames.test_frames import freeze

HEADER = "review_id,created_at,rating,text,platform\n"
SECRET = "my address is 12 Zorblat Lane so do come round"


def with_secret(store, age=100):
    load(store, app_reviews(600))
    load(store, f"{HEADER}gone,{day(age)}T10:00:05Z,5,{SECRET},ios\nother,{day(9)},5,fine,ios")


def test_an_erased_review_is_nowhere_and_cannot_come_back(store, home):
    load(store, app_reviews(800))
    versions = [f"gone-1,{day(100)}T10:00:05Z,5,{SECRET},ios", f"gone-1,{day(50)},1,Zorblat again,ios"]
    file = HEADER + "\n".join([*versions, "gone-1,soon,1,Zorblat too,ios", f"other,{day(9)},5,fine,ios"])
    load(store, file)
    evaluate(store)
    assert b"zorblat" in everything_in(home).lower()

    erased = erase(store, "gone-1")
    assert (erased.versions, erased.total) == (2, 801)
    assert load(store, file).total == 801
    assert load(store, f'created_at,rating,text\n{day(100)}T10:00:05Z,5,"{SECRET}"').total == 801
    assert b"zorblat" not in everything_in(home).lower()
    assert b"gone-1" not in everything_in(home)
    assert evaluate(store).holdout.train_reviews + evaluate(store).holdout.test_reviews == 801
    assert erase(store, "gone-1").versions == 0


def test_an_erasure_outlives_the_audiences_last_review(store):
    for _ in range(2):
        receipt = load(store, f"{HEADER}1,2025-01-01,5,a,ios\n2,2025-01-01,5,b,ios\n3,soon,5,c,ios")
        erase(store, "1")
        erase(store, "3")
        assert undo_ingest(store.for_audience("app"), receipt.ingest_id).removed == 1
    assert load(store, f"{HEADER}1,2025-01-01,5,a,ios\n2,2025-01-01,5,b,ios\n3,2025-01-01,5,c,ios").total == 1


def test_a_run_keeps_its_figures_and_loses_its_reference(store):
    audience_store = store.for_audience("app")
    load(store, app_reviews(800))
    run = store_outcome(audience_store, evaluate(store), experiment=False)
    typical = run.personas[0].typical_reviews[0]
    erase(store, typical.review_id)
    after = load_run(audience_store, run.run_id)
    assert json.dumps(typical.review_id) not in after.model_dump_json()
    assert after.model_dump(exclude={"personas"}) == run.model_dump(exclude={"personas"})


def test_an_id_must_name_one_review(store):
    audience_store, file = (
        store.for_audience("app"),
        f"{HEADER}1,2025-01-01,5,a,ios\n1,2025-01-01,5,b,android\n,2025-01-01,5,Who? Me,ios",
    )
    load(store, file)
    load(store, file, "twin")
    with pytest.raises(InputError, match="on android and ios; name one"):
        erase(store, "1")
    with pytest.raises(InputError, match="no review 2"):
        erase(store, "2")
    assert erase(store, "1", "App Store").also_in == ["twin"]
    (handle,) = find_reviews(audience_store, "who? me")["review_id"]
    assert erase(store, handle).total == 1


@pytest.mark.parametrize(("age", "side"), [(100, "train_reviews"), (5, "test_reviews")])
@pytest.mark.slow
def test_a_frame_loses_the_review_and_is_counted_as_if_frozen_without_it(store, home, age, side):
    with_secret(store, age)
    before, _ = freeze(store)
    first_id, holdout = before.id, before.real_answers("app").holdout
    assert erase(store, "gone").in_frames == ["base@1"]
    assert b"Zorblat" not in everything_in(home)
    after = find_frame(store, "base")
    after.check()
    real = after.real_answers("app")
    assert (after.id == first_id, after.manifest.erased) == (False, 1)
    assert getattr(real.holdout, side) == getattr(holdout, side) - 1
    fresh = freeze(store, "fresh")[0].real_answers("app")
    assert (real.holdout, real.census, real.answers[0]) == (fresh.holdout, fresh.census, fresh.answers[0])


def test_an_erasure_that_is_killed_inside_a_frame_is_finished_by_the_next(store, home, monkeypatch):
    with_secret(store)
    freeze(store)

    def die_while_moving(folder, **_):
        if folder.name == "derived":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(frame_erasing.shutil, "rmtree", die_while_moving)
        with pytest.raises(KeyboardInterrupt):
            erase(store, "gone")
    with pytest.raises(DamageError):
        find_frame(store, "base").check()
    erase(store, "gone")
    find_frame(store, "base").check()
    assert b"Zorblat" not in everything_in(home)


def test_only_the_replies_that_repeat_the_review_are_deleted(store, home):
    with_secret(store)
    frame, _ = freeze(store)
    repeating = [SECRET, json.dumps({"why": "they said “Lane, so do come ROUND”"}), "It is about Zorblat."]
    innocent = ['{"address": 0.5, "round": 0.5}', "The planner is a real help."]
    for audience_store in (store.for_audience("app"), frame.store.for_audience("app")):
        for number, content in enumerate(repeating + innocent):
            Cache(audience_store.replies, "").put(f"{number:020}", Reply(content=content))
    assert erase(store, "gone").replies == 6
    cache = Cache(store.for_audience("app").replies, "")
    replies = [cache.get(f"{number:020}") for number in range(5)]
    assert [reply.content for reply in replies if reply] == innocent


def test_rejected_rows_go_with_or_without_an_id_and_stay_out(store, home):
    with_secret(store)
    undated = f"created_at,rating,text\n{day(1)},5,a\n{day(2)},4,b\n{day(3)},4,c\nsoon,5,{SECRET}\n"
    only_rejected = "later,5,ring Quuxley at the mill about my order"
    for audience in ("app", "second"):
        load(store, undated + only_rejected, audience)
    assert erase(store, "gone").rejected_rows == 2
    (handle,) = find_reviews(store.for_audience("app"), "quuxley")["review_id"]
    assert erase(store, handle).rejected_rows == 2
    load(store, undated + only_rejected)
    assert [word in everything_in(home) for word in (b"Zorblat", b"Quuxley")] == [False, False]


def test_an_undone_ingest_loses_the_review_too(store, home):
    with_secret(store)
    undo_ingest(store.for_audience("app"), None)
    assert erase(store, "gone").versions == 1
    assert b"Zorblat" not in everything_in(home)
    assert redo_ingest(store.for_audience("app"), 2).restored == 1


def test_another_audience_loses_its_copy_and_keeps_a_short_review_with_the_same_text(store, home):
    rows = f"created_at,rating,text\n{day(3)},5,{SECRET}\n{day(3)},5,good\n{day(4)},1,bad"
    load(store, rows)
    load(store, rows, "other")
    long, short = (find_reviews(store.for_audience("app"), words)["review_id"].item() for words in ("zorblat", "good"))
    assert (erase(store, long).also_in, erase(store, short).also_in) == (["other"], [])
    assert (b"Zorblat" in everything_in(home), count_reviews(store.for_audience("other"))) == (False, 2)


def test_damage_elsewhere_is_named_and_stops_nothing(store):
    with_secret(store)
    load(store, app_reviews(50), "other")
    save("torn", next(store.for_audience("other").batches.iterdir()))
    erased = erase(store, "gone")
    assert (erased.total, [copy.kind for copy in erased.unreached]) == (601, ["damaged part"])


@pytest.mark.slow
def test_each_copy_out_of_reach_is_named_and_a_frames_old_runs_are_not_ranked(hindcast, home, store):
    with_secret(store)
    holding = save(f"{HEADER}gone,{day(100)}T10:00:05Z,5,{SECRET},ios", home.inbox / "app/old.csv")
    save(f"{HEADER}other,{day(9)},5,fine,ios", home.inbox / "app/new.csv")
    hindcast("exchange", "export", "--out", "early-pack", "--as-of", day(90))
    hindcast("exchange", "export", "--out", "pack")
    hindcast("audit", "labels", "sample", "--fixture", "regression", "--items", 600, "--tones", 0, "--out", "sheets")
    hindcast("audit", "labels", "sample", "--items", 10, "--tones", 0, "--out", "later-sheets", "--as-of", day(120))
    (bundle,) = hindcast("frame", "snapshot", "b.zip", "--json").documents

    done = hindcast("erase", "gone", "--json")
    named = {(copy["kind"], Path(copy["where"]).name) for copy in done.documents[0]["unreached"]}
    assert named == {("inbox file", "old.csv"), ("pack", "pack"), ("sheets", "sheets"), ("bundle", "b.zip")}
    assert str(holding) in done.err
    holding.unlink()
    assert b"Zorblat" not in everything_in(home)

    assert "It has lost 1 review" in hindcast("frame", "list").out
    assert "has since lost 1 review" in home.front_page.read_text(encoding="utf-8")
    (run,) = hindcast("run", "--frame", "snapshot", "--json").documents
    (board,) = hindcast("leaderboard", "--frame", "snapshot", "--json").documents
    assert ([entry["run_id"] for entry in board["entries"]], board["left_out"]) == ([run["run_id"]], 1)
    assert hindcast("compare", bundle["datasets"][0]["run_id"], run["run_id"]).status == 1
    assert (run["slice"]["bundle_id"], hindcast("verify").status) == (None, 0)


def test_a_damaged_frame_stops_no_other_from_losing_the_review(store):
    with_secret(store)
    damaged, sound = freeze(store, "a")[0], freeze(store, "b")[0]
    save("torn", damaged.root / "record.json")
    save("torn", damaged.store.for_audience("app").frozen / "codebook.json")
    erased = erase(store, "gone")
    assert (erased.in_frames, [copy.kind for copy in erased.unreached]) == ([sound.label], ["damaged part"])


def test_a_mistyped_platform_is_not_taken_for_an_earlier_erasure(store):
    load(store, f"{HEADER}1,2025-01-01,5,a,ios\n1,2025-01-01,5,b,android")
    erase(store, "1", "android")
    with pytest.raises(InputError, match="on ios; name one"):
        erase(store, "1", "iso")


def test_an_erased_review_stays_out_of_a_new_audience_and_undo_does_not_follow_it(store, home):
    with_secret(store)
    erase(store, "gone")
    assert undo_ingest(store.for_audience("app"), None).removed == 0
    rows = f"{HEADER}x,{day(100)}T10:00:05Z,5,{SECRET},ios\ngone,{day(1)},5,a stranger,ios\ny,soon,5,{SECRET},ios"
    assert (load(store, rows, "new").total, b"Zorblat" in everything_in(home)) == (1, False)


@pytest.mark.parametrize(
    "step", ["erase_rejected_rows", "erase_model_replies", "erase_from_frames", "erase_from_audiences"]
)
@pytest.mark.slow
def test_an_erasure_that_is_interrupted_before_any_step_is_finished_by_the_next(store, home, monkeypatch, step):
    with_secret(store)
    load(store, f"{HEADER}copy,{day(100)}T10:00:05Z,5,{SECRET},ios\nx,{day(9)},5,a,ios\ny,soon,5,{SECRET},ios", "twin")
    Cache(store.for_audience("app").replies, "").put("0" * 20, Reply(content=SECRET))
    freeze(store)

    def interrupt(_eraser):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ReviewEraser, step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            erase(store, "gone")
    assert erase(store, "gone").versions == 1
    assert b"Zorblat" not in everything_in(home)


def test_an_erasure_is_reported_even_if_publishing_then_fails(store, home, monkeypatch):
    def fail(_launcher):
        raise InputError("The site cannot be written.")

    with_secret(store)
    monkeypatch.setattr("pipelines.workflows.launcher.Launcher.publish", fail)
    reported = []
    with pytest.raises(InputError, match="cannot be written"):
        erase_workflow.erase_review(Workspace(home, Settings()), "gone", on_erased=reported.append)
    assert [result.versions for result in reported] == [1]
    assert b"Zorblat" not in everything_in(home)
