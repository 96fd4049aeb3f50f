"""Freezing a frame, and running on it."""

import datetime as dt

import polars as pl
import pytest

from pipelines.comparisons.exchange.pack import Exported, reviews_given_through
from pipelines.comparisons.frames import freezing
from pipelines.config.settings import Overrides, Settings
from pipelines.errors import DamageError, InputError, RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.method.labels import codebook
from pipelines.reviews.split import split
from pipelines.scoring.frame import find_frame
from pipelines.store.files import write_document
from tests.builders import AS_OF, NOW, app_reviews, erase, evaluate, load, reviews, save, sides
from tests.publishing.reading import mentions

LATE = reviews((60, 5, 1, "it crashes on launch", "ios"), (60, 120, 1, "it crashes", "ios")).with_columns(
    review_id=pl.format("late-{}", "review_id")
)


def freeze(store, name="base", as_of=AS_OF, settings=None, audience="app"):
    live = {audience: Evaluation.of(store, audience, as_of, settings or Settings())}
    return freezing.freeze(store, name, freezing.from_live(live, set()), NOW)


def on_frame(store, label="base", audience="app"):
    return Evaluation.of(store, audience, AS_OF, Settings(), Overrides(frame=label))


def figures(run):
    return {name: run[name] for name in ("holdout", "summary", "questions")}


@pytest.mark.slow
def test_new_reviews_move_the_live_figures_and_not_the_frozen_ones(hindcast, home, store):
    load(store, app_reviews(800))
    hindcast("frame", "freeze", "base")
    (live,) = hindcast("run", "--json").documents
    load(store, LATE)
    other_themes = save("[themes]\ndiscover = 0\n[holdout]\ntest_days = 60")
    (frozen,), (later,) = (
        hindcast("run", *flags, "--json").documents for flags in (("--frame", "base", "--config", other_themes), ())
    )
    assert figures(frozen) == figures(live) != figures(later)
    assert (live["frame"], frozen["frame"], frozen["slice"]["name"]) == ("live", "frozen", "base@1")
    assert not mentions(home, frozen["run_id"])

    drift = hindcast("compare", live["run_id"], later["run_id"], "--json").documents[0]["drift"]
    before, after = (
        {each["platform"]: each["test_reviews"] for each in drift[side]["platforms"]} for side in ("before", "after")
    )
    assert (after["ios"] - before["ios"], after["android"] - before["android"], drift["same_method"]) == (60, 0, True)
    assert "neither is ranked" in hindcast("compare", live["run_id"], later["run_id"]).out
    for command in ("compare", "leaderboard"):
        refused = hindcast(command, live["run_id"], frozen["run_id"])
        assert (refused.status, "different frames, base@1 and live" in refused.last_words) == (1, True)

    worse = ("run", "--frame", "base", "--config", save("[personas]\ncount = 1", "one.toml"))
    (single,), (board,) = (
        hindcast(*worse, "--json").documents,
        hindcast("leaderboard", "--frame", "base", "--json").documents,
    )
    best, second = sorted((frozen, single), key=lambda run: -run["summary"]["ndam"]["audience"])
    assert [entry["run_id"] for entry in board["entries"]] == [best["run_id"], second["run_id"]]
    gated = hindcast(*worse, "--no-worse-than", save(frozen, "reference.json"), "--min-coverage", 1)
    assert gated.status == (0 if best is single else 1)
    assert hindcast(*worse, "--min-ndam", 0.999).status == 1

    save(f'[report]\npublic_experiments = ["{single["run_id"]}"]', home.settings)
    (report,) = hindcast("publish", "--json").documents
    assert [[entry["run_id"] for entry in each["entries"]] for each in report["leaderboards"]] == [[single["run_id"]]]
    assert (mentions(home, frozen["run_id"]), hindcast("verify").status) == ([], 0)


def test_a_run_records_which_reviews_it_was_measured_on(store):
    load(store, reviews((40, 100, 5, "a", "ios"), (5, 100, 1, "b"), (30, 1, 5, "a", "android"), (2, 0, 5, "a", "ios")))
    data_slice = evaluate(store).slice
    assert [tuple(dict(each).values()) for each in data_slice.platforms] == [
        ("android", 0, 30),
        ("ios", 40, 2),
        (None, 5, 0),
    ]
    assert (data_slice.timestamp, data_slice.questions) == (dt.datetime.combine(AS_OF, dt.time(12), dt.UTC), 1)


@pytest.mark.slow
def test_a_change_is_a_new_version_and_no_number_is_used_twice(store):
    load(store, app_reviews(600))
    first, _ = freeze(store)
    before = {name: (first.root / name).read_bytes() for name in first.manifest.files}
    assert freeze(store) == (first, False)
    load(store, LATE)
    second, _ = freeze(store)
    assert (second.label, find_frame(store, "base"), find_frame(store, "base@1")) == ("base@2", second, first)
    assert {name: (first.root / name).read_bytes() for name in before} == before
    assert erase(store, "late-0").in_frames == ["base@2"]
    write_document(second.store.for_audience("app").packs / f"{AS_OF}.json", Exported(train_end=AS_OF))
    freezing.drop(store, second)
    assert reviews_given_through(store.for_audience("app")) == AS_OF
    assert (freeze(store)[0].label, list(second.root.iterdir())) == ("base@3", [])


def test_a_frame_keeps_its_labels_when_the_labeller_changes(store, monkeypatch):
    load(store, app_reviews(600))
    frame, _ = freeze(store)
    book = frame.codebook("app")
    then = codebook.label(sides(store).training, book)
    monkeypatch.delattr(codebook, "labels_of")
    evaluation = on_frame(store)
    assert codebook.label(split(evaluation.corpus, evaluation.windows).training, book).equals(then)


def test_a_narrowed_audience_is_frozen_with_only_its_own_reviews(store):
    load(store, app_reviews(1000))
    settings = Settings.model_validate({"audiences": {"phones": {"app": "app", "platform": "android"}}})
    freeze(store, settings=settings, audience="phones")
    assert on_frame(store, audience="phones").corpus.stored["platform"].unique().to_list() == ["android"]


def test_what_would_change_a_frame_is_refused(store):
    load(store, app_reviews(600))
    with pytest.raises(RefusalError):
        freeze(store, as_of=AS_OF + dt.timedelta(80))
    assert list(store.frames.iterdir()) == []
    frame, _ = freeze(store)
    with pytest.raises(InputError, match="fixes the hold-out"):
        Evaluation.of(store, "app", AS_OF, Settings(), Overrides(frame="base", test_days=30))
    with pytest.raises(InputError, match=f"fixed as of {AS_OF}"):
        Evaluation.of(store, "app", AS_OF - dt.timedelta(1), Settings(), Overrides(frame="base"))
    answers = frame.store.for_audience("app").frozen / "real_answers.json"
    answers.write_bytes(answers.read_bytes().replace(b"1", b"2", 1))
    with pytest.raises(DamageError, match="not as it was frozen"):
        on_frame(store)


@pytest.mark.parametrize("name", ["../up", "Base", "a@1", "live", "snapshot", ".draft", ""])
def test_a_name_that_could_be_misread_is_refused(name):
    with pytest.raises(InputError, match="cannot be called"):
        freezing.checked_name(name)
