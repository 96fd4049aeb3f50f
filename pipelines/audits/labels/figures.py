"""How often the labeller answers, and how often it is right."""

import numpy as np
import polars as pl

from pipelines.audits.agreement.estimates import KAPPA, Estimate, Resampling, estimate
from pipelines.audits.agreement.ratings import Floats, Positions, tally
from pipelines.audits.labels.audit import Fixture, Score, TaskScore
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.scales import CLASSES, NO, Task
from pipelines.audits.labels.traits import GROUPINGS, UNKNOWN
from pipelines.method.labels.sentiment import TONES

SMALL_REVIEWS, SMALL_MINORITY = 30, 10


def score_fixture(kind: FixtureKind, cases: pl.DataFrame) -> Fixture:
    """Score each task of a fixture.

    `cases` has the columns `item`, `review`, `task`, `topic`, `stars` and those of `GROUPINGS`.
    People's label is in `real`, and the labeller's is in `said`.
    """
    cases = cases.sort("review", "item", "topic")
    decided = cases.drop_nulls("real")
    return Fixture(
        kind=kind,
        tasks={
            task: _score_task(task, cases.filter(task=task))
            for task in CLASSES
            if task in decided["task"]
        },
        no_theme_share=_no_theme_share(cases),
        tone_and_stars=_tone_and_stars(decided),
    )


def _no_theme_share(cases: pl.DataFrame) -> float | None:
    """Of the reviews that people rated for every theme, the share in which they found none."""
    reviews = (
        cases.filter(task="themes")
        .group_by("item")
        .agg(has_none=(pl.col("real") == NO).all(ignore_nulls=False), themes=pl.len())
    )
    has_none = reviews.filter(pl.col("themes") == pl.col("themes").max())["has_none"].drop_nulls()
    return int(has_none.sum()) / len(has_none) if len(has_none) else None


def _tone_and_stars(decided: pl.DataFrame) -> float | None:
    """Spearman's correlation of people's tone with the stars, if there is enough to correlate."""
    tone_rank = pl.col("real").cast(pl.Enum(TONES)).to_physical()
    tones = decided.filter(pl.col("real").is_in(TONES)).select(tone_rank, "stars").drop_nulls()
    if len(tones) < SMALL_REVIEWS or any(column.n_unique() == 1 for column in tones):
        return None
    return float(tones.select(pl.corr("real", "stars", method="spearman")).item())


def _score_task(task: Task, cases: pl.DataFrame) -> TaskScore:
    decided = cases.drop_nulls("real")
    counts = decided.group_by("real", pl.col("said").fill_null(UNKNOWN)).len()
    confusion: dict[str, dict[str, int]] = {}
    for real, said, count in counts.sort("real", "said").rows():
        confusion.setdefault(real, {})[said] = count
    return TaskScore(
        **dict(score(task, decided)),
        undecided=len(cases) - len(decided),
        confusion=confusion,
        **{f"by_{column}": _score_by(column, task, decided) for column in ("topic", *GROUPINGS)},
    )


def _score_by(column: str, task: Task, cases: pl.DataFrame) -> dict[str, Score]:
    """A score for each value of a column, starting with the one that has the most reviews."""
    groups = cases.partition_by(column, as_dict=True)
    scores = {str(name): score(task, group) for (name,), group in groups.items()}
    return dict(sorted(scores.items(), key=lambda entry: (-entry[1].reviews, entry[0])))


def score(task: Task, cases: pl.DataFrame) -> Score:
    """Score cases that people decided. Each theme is a stratum, and all tones are one."""
    cases = cases.with_columns(stratum="topic" if task == "themes" else pl.lit(""))
    answered = cases.drop_nulls("said")
    correct = int((answered["real"] == answered["said"]).sum())
    if answered.is_empty():
        kappa = Estimate(reason="the labeller answered none")
    else:
        kappa = _kappa(CLASSES[task], answered)
    minority = len(answered) - _count_commonest(answered)
    return Score(
        reviews=cases["review"].n_unique(),
        submitted=len(cases),
        answered=len(answered),
        correct=correct,
        coverage=len(answered) / len(cases),
        accuracy=correct / len(answered) if len(answered) else None,
        end_to_end=correct / len(cases),
        commonest=_count_commonest(cases) / len(cases),
        kappa=kappa,
        small=answered["review"].n_unique() < SMALL_REVIEWS or minority < SMALL_MINORITY,
    )


def _count_commonest(cases: pl.DataFrame) -> int:
    """How many cases have the label that people gave most often in their stratum."""
    counts = cases.group_by("stratum", "real").len()
    return int(counts.group_by("stratum").agg(pl.max("len"))["len"].sum())


def _kappa(classes: tuple[str, ...], cases: pl.DataFrame) -> Estimate:
    """Cohen's κ: 1 − disagreements ÷ those expected by chance, each summed over the strata.

    Pooling the themes instead would credit the labeller for knowing which of them are rare.
    """
    review = _dense_codes(cases["review"])
    stratum = _dense_codes(cases["stratum"])
    real = cases["real"].cast(pl.Enum(classes)).to_physical().to_numpy()
    said = cases["said"].cast(pl.Enum(classes)).to_physical().to_numpy()
    resampling = Resampling.of(review, len(cases))
    strata = int(stratum.max()) + 1

    def count_labels(codes: Positions) -> Floats:
        """Counts of draws × strata × classes."""
        cells = stratum * len(classes) + codes
        by_case = tally(np.arange(len(cases)), cells, (len(cases), strata * len(classes)))
        return resampling.total(by_case).reshape(-1, strata, len(classes))

    real_counts = count_labels(real)
    said_counts = count_labels(said)
    sizes = real_counts.sum(axis=2)
    chance_agreements = (real_counts * said_counts).sum(axis=2) / np.maximum(sizes, 1)
    expected = (sizes - chance_agreements).sum(axis=1)
    observed = resampling.total((real != said).astype(np.float64))
    with np.errstate(all="ignore"):
        draws = 1 - observed / expected

    # The first draw is the sample itself.
    reviews = int(review.max()) + 1
    commonest = real_counts[0].argmax(axis=1)[stratum]
    unusual_reviews = len(np.unique(review[(real != commonest) | (said != commonest)]))
    return estimate(draws, KAPPA, reviews, min(1, expected[0] / reviews), unusual_reviews)


def _dense_codes(column: pl.Series) -> Positions:
    """Number the column's distinct values from 0, in sorted order."""
    return (column.rank("dense") - 1).to_numpy().astype(np.intp)
