"""Comparing, ranking and gating runs."""

import datetime as dt

import numpy as np
import pytest

from pipelines.cli.display.leaderboards import show_comparison, show_drift, show_leaderboard
from pipelines.cli.gating import enforce
from pipelines.comparisons.frames.comparing import paired_difference
from pipelines.comparisons.frames.drift import measure_drift
from pipelines.comparisons.frames.gates import Gates
from pipelines.comparisons.frames.leaderboard import leaderboard
from pipelines.errors import RefusalError
from pipelines.method.answerers.answers import Answer
from pipelines.scoring.rescoring import rescore
from pipelines.store.store import Store
from pipelines.workflows.leaderboards import RunComparison
from tests.builders import AS_OF, app_reviews, evaluate, load, only_patterns, reviews


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("ranking")
        patch.chdir(folder)
        store = Store(folder / "store")
        load(store, app_reviews(800))
        return evaluate(store), evaluate(store, as_of=AS_OF - dt.timedelta(30))


def answering(run, name, answer, **changes):
    """The same run, had the audience answered otherwise."""
    questions = [
        each.model_copy(
            update={"answers": each.answers | {"audience": answer(each)}, "abstentions": {"audience": "no"}}
        )
        for each in run.questions
    ]
    return rescore(run.model_copy(update={"questions": questions, "run_id": name, **changes}))


def flat(question):
    return Answer.of(np.ones(len(question.options))).shares


def test_a_paired_difference_is_the_one_that_a_verdict_gives(runs):
    found, verdict = paired_difference(runs[0], answering(runs[0], "flat", flat)), runs[0].summary.versus["uniform"]
    assert (found.difference, *found.interval) == pytest.approx((verdict.difference, *verdict.interval))
    assert paired_difference(runs[0], runs[0]).model_dump() == {
        "difference": 0,
        "interval": (0, 0),
        "verdict": "the same",
    }


def test_neither_abstaining_nor_a_leak_wins_a_leaderboard(runs):
    picky = answering(runs[0], "picky", lambda each: each.real if each.family == "rating" else None)
    leaky = answering(runs[0], "leaky", lambda each: each.real, leakage_safe=False)
    board = leaderboard([picky, leaky, *runs, answering(runs[0], "flat", flat)])
    assert [(each.run_id, each.rank) for each in board.entries] == [
        (runs[0].run_id, 1),
        ("flat", 2),
        ("picky", 3),
        ("leaky", None),
    ]
    first, _, third, last = board.entries
    assert third.versus_first.difference == pytest.approx(third.ndam - first.ndam)
    assert (third.ndam_when_answered, third.versus_first.verdict, last.versus_first) == (
        pytest.approx(1),
        "loses",
        None,
    )
    assert board.left_out == 1


def test_an_unverified_run_is_ranked_and_gated_under_that_label(runs, capsys):
    unverified = {"outside": "Acme", "engine": "outside", "leakage_safe": None, "leakage_reason": "nobody knows"}
    outside = answering(runs[0], "outside", lambda each: each.real, **unverified)
    board = leaderboard([runs[0], outside])
    assert [(each.rank, each.leakage_safe) for each in board.entries] == [(1, None), (2, True)]
    enforce(Gates(min_ndam=0.5, no_worse_than=[runs[0]]), [outside])
    assert "gated on an unverified score: nobody knows" in capsys.readouterr().err
    with pytest.raises(RefusalError, match="is worse than run outside"):
        enforce(Gates(no_worse_than=[outside]), [runs[0]])
    assert "run outside, is unverified" in capsys.readouterr().err
    show_leaderboard(board, as_json=False)
    show_comparison(RunComparison(runs[0], outside, paired_difference(outside, runs[0])), as_json=False)
    assert capsys.readouterr().out.count("unverified: nobody knows") == 2


def test_identical_answers_are_the_same_and_share_a_rank(runs, capsys):
    def renormalised(question):
        return Answer.of(np.array(question.answers["audience"]) * 3).shares

    copy = answering(runs[0], "copy", renormalised)
    board = leaderboard([runs[0], copy])
    assert ([each.rank for each in board.entries], board.entries[1].versus_first.verdict) == ([1, 1], "the same")
    show_leaderboard(board, as_json=False)
    show_comparison(RunComparison(runs[0], copy, paired_difference(copy, runs[0])), as_json=False)
    shown = capsys.readouterr().out
    assert ("the same answers" in shown, "is the same as the first" in shown, "0.000" in shown) == (True, True, False)
    short = answering(runs[0], "short", lambda each: None if each.id == "rating" else each.answers["audience"])
    assert paired_difference(short, runs[0]).verdict == "loses"


def test_drift_shows_scores_only_on_the_questions_that_both_runs_asked(runs, capsys):
    before = rescore(runs[1].model_copy(update={"questions": runs[1].questions[:1]}))
    found, rating = measure_drift(before, runs[0]), runs[0].questions[0]
    assert (found.compared_questions, found.after.compared.audience) == (1, rating.ndam["audience"])
    show_drift("app", found)
    shown = capsys.readouterr().out
    assert (f"{rating.ndam['audience']:.3f}" in shown, f"{found.after.ndam:.3f}" in shown) == (True, False)


def test_runs_on_different_things_are_not_ranked(runs):
    run = runs[0]
    others = {
        "different reviews": runs[1],
        "different frames": run.model_copy(update={"frame": "frozen"}),
        "different audiences": run.model_copy(update={"audience": "other"}),
        "different questions": run.model_copy(update={"questions": run.questions[1:]}),
    }
    for reason, other in others.items():
        with pytest.raises(RefusalError, match=reason):
            paired_difference(run, other)


def test_other_training_reviews_are_other_data_although_every_count_is_the_same(tmp_path):
    runs = []
    for text in ("good", "fine"):
        store = Store(tmp_path / text)
        load(store, reviews((40, 100, 5, text), (30, 1, 5, "x")))
        runs.append(evaluate(store, only_patterns({}, families=["rating"])))
    with pytest.raises(RefusalError, match="different reviews"):
        paired_difference(*runs)


def test_each_gate_can_fail_and_can_pass(runs):
    run, ndam = runs[0], runs[0].summary.ndam["audience"]
    short = answering(run, "short", lambda each: None if each is run.questions[-1] else each.answers["audience"])
    fall = ndam - short.summary.ndam["audience"]

    def failures(of, **gates):
        return " ".join(Gates(**gates).failures([of]))

    assert failures(run, min_ndam=ndam, min_coverage=1, no_worse_than=[run, short]) == ""
    assert "under --min-ndam" in failures(short, min_ndam=ndam)
    assert "under --min-coverage" in failures(short, min_coverage=1)
    assert "is worse than" in failures(short, no_worse_than=[run], tolerance=fall / 2)
    assert failures(short, no_worse_than=[run], tolerance=fall) == ""
    assert "cannot be ranked" in failures(run, no_worse_than=[runs[1]])
    assert "no reference" in failures(run, no_worse_than=[short.model_copy(update={"leakage_safe": False})])
    assert "No run given" in failures(run, no_worse_than=[run.model_copy(update={"audience": "other"})])
    assert "not leakage-safe" in failures(run.model_copy(update={"leakage_safe": False}), min_ndam=0)


def test_drift_is_the_shift_in_the_real_answers_of_the_same_questions(store):
    load(store, reviews((40, 200, 5, "ads"), (40, 100, 5, "ads"), (30, 1, 5, "ads"), (10, 1, 1, "ads")))
    families = {"families": ["rating", "theme_rating"]}
    before = evaluate(store, only_patterns({"ads": "ads"}, **families), as_of=AS_OF - dt.timedelta(90))
    found = measure_drift(before, evaluate(store, only_patterns({"ads": "ad"}, **families)))
    assert (found.mean_shift, found.shared_questions, found.shared_days) == (pytest.approx(0.25), 1, 0)
    assert (found.topics_gained, found.topics_lost, found.same_method) == (["theme:ads"], ["theme:ads"], False)
