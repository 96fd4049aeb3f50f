"""How often the labeller answers, and how often it is right."""

import numpy as np
import polars as pl

from pipelines.audits.agreement.estimates import KAPPA, Estimate, Resampling, estimate
from pipelines.audits.agreement.ratings import tally
from pipelines.audits.labels.audit import Fixture, Score, TaskScore
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.scales import CLASSES, NO, Task
from pipelines.audits.labels.traits import GROUPINGS, UNKNOWN
from pipelines.method.labels.sentiment import TONES

SMALL_REVIEWS, SMALL_MINORITY = 30, 10


def score_fixture(kind: FixtureKind, cases: pl.DataFrame) -> Fixture:
    """One row per case: `item`, `review`, `task`, `topic`, `real`, `said`, `stars` and the groupings."""
    cases = cases.sort("review", "item", "topic")
    decided = cases.drop_nulls("real")
    themes = (
        cases.filter(task="themes")
        .group_by("item")
        .agg((pl.col("real") == NO).all(ignore_nulls=False), n=pl.len())
    )
    whole = themes.filter(pl.col("n") == pl.col("n").max())["real"].drop_nulls()
    tones = decided.filter(pl.col("real").is_in(TONES)).select(
        pl.col("real").cast(pl.Enum(TONES)).to_physical(), "stars"
    )
    tones = tones.drop_nulls()
    varied = len(tones) >= SMALL_REVIEWS and min(column.n_unique() for column in tones) > 1
    return Fixture(
        kind=kind,
        tasks={
            task: _task(task, cases.filter(task=task))
            for task in CLASSES
            if task in decided["task"]
        },
        no_theme_share=int(whole.sum()) / len(whole) if len(whole) else None,
        tone_and_stars=tones.select(pl.corr("real", "stars", method="spearman")).item()
        if varied
        else None,
    )


def _task(task: Task, everything: pl.DataFrame) -> TaskScore:
    cases = everything.drop_nulls("real")

    def by(column: str) -> dict[str, Score]:
        groups = {
            str(name): score(task, some)
            for (name,), some in cases.partition_by(column, as_dict=True).items()
        }
        return dict(sorted(groups.items(), key=lambda group: (-group[1].reviews, group[0])))

    confusion: dict[str, dict[str, int]] = {}
    for real, said, count in (
        cases.group_by("real", pl.col("said").fill_null(UNKNOWN)).len().sort("real", "said").rows()
    ):
        confusion.setdefault(real, {})[said] = count
    return TaskScore(
        **dict(score(task, cases)),
        undecided=len(everything) - len(cases),
        confusion=confusion,
        **{f"by_{column}": by(column) for column in ("topic", *GROUPINGS)},
    )


def score(task: Task, cases: pl.DataFrame) -> Score:
    cases = cases.with_columns(stratum="topic" if task == "themes" else pl.lit(""))
    answered = cases.drop_nulls("said")
    correct = int((answered["real"] == answered["said"]).sum())
    return Score(
        reviews=cases["review"].n_unique(),
        submitted=len(cases),
        answered=len(answered),
        correct=correct,
        coverage=len(answered) / len(cases),
        accuracy=correct / len(answered) if len(answered) else None,
        end_to_end=correct / len(cases),
        commonest=_commonest(cases) / len(cases),
        kappa=_kappa(CLASSES[task], answered)
        if len(answered)
        else Estimate(reason="the labeller answered none"),
        small=answered["review"].n_unique() < SMALL_REVIEWS
        or len(answered) - _commonest(answered) < SMALL_MINORITY,
    )


def _commonest(cases: pl.DataFrame) -> int:
    return int(
        cases.group_by("stratum", "real").len().group_by("stratum").agg(pl.max("len"))["len"].sum()
    )


def _kappa(classes: tuple[str, ...], cases: pl.DataFrame) -> Estimate:
    """1 − disagreements ÷ those expected by chance, each summed over the strata.

    Pooling the themes instead would credit the labeller for knowing which of them are rare.
    """
    review, stratum = (
        (cases[name].rank("dense") - 1).to_numpy().astype(np.intp) for name in ("review", "stratum")
    )
    real, said = (
        cases[name].cast(pl.Enum(classes)).to_physical().to_numpy() for name in ("real", "said")
    )
    resampling, shape = Resampling.of(review, len(cases)), (int(stratum.max()) + 1, len(classes))
    first, second = (
        resampling.total(
            tally(
                np.arange(len(cases)), stratum * shape[1] + codes, (len(cases), shape[0] * shape[1])
            )
        ).reshape(-1, *shape)
        for codes in (real, said)
    )
    sizes = first.sum(axis=2)
    expected = (sizes - (first * second).sum(axis=2) / np.maximum(sizes, 1)).sum(axis=1)
    with np.errstate(all="ignore"):
        draws = 1 - resampling.total((real != said).astype(np.float64)) / expected
    reviews = int(review.max()) + 1
    usual = first[0].argmax(axis=1)[stratum]
    unusual = len(np.unique(review[(real != usual) | (said != usual)]))
    return estimate(draws, KAPPA, reviews, min(1, expected[0] / reviews), unusual)
