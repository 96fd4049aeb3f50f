"""Drawing a round: a hold-out from the test window, or a regression fixture from training."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pipelines.audits.labels.rounds import Round, RoundDesign, Share, SheetItem
from pipelines.audits.labels.traits import TRAITS, described
from pipelines.errors import InputError, RefusalError
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.topics import Topic
from pipelines.reviews.selection import WORDS, Selection
from pipelines.reviews.split import Split
from pipelines.store.files import digest

_POOL = 3_000
"""Detecting a language is slow, so a large window is first cut down at random."""


def draw_round(
    audience: str,
    sides: Split,
    codebook: Codebook,
    order: RoundDesign,
    earlier: Sequence[Round],
    informative: Sequence[SheetItem],
) -> Round:
    """`informative` are items of earlier rounds, to be asked again."""
    random = np.random.default_rng(order.seed)
    window = sides.heldout if order.fixture == "holdout" else sides.training
    taken = [(each.order.fixture, item) for each in earlier for item in each.items]
    elsewhere = [item.review for fixture, item in taken if fixture != order.fixture]
    pool = _pool(window, elsewhere, max(_POOL, 4 * (order.items + order.tones)), random)
    themes = _chosen(codebook.themes, order.only)

    def unused(task: str) -> pl.DataFrame:
        return pool.filter(
            ~pl.col("review").is_in([item.review for _, item in taken if item.task == task])
        )

    # The two tasks get different reviews, or asking about a feature would give away that the labeller found it.
    room = len(unused("themes")) * 2 // 3 if order.tones and codebook.features else len(pool)
    sample = _in_proportion(unused("themes"), min(order.items, room) * bool(themes), random)
    mentioning = _with_a_feature(
        unused("tone").join(sample, on="row", how="anti"), codebook.features, random
    )
    tones = _in_proportion(mentioning, order.tones, random)
    items = [
        SheetItem(
            id=f"r{digest(audience, task, review)[:9]}",
            task=task,
            review=review,
            version=version,
            feature=feature,
        )
        for task, rows in (("themes", sample.with_columns(feature=None)), ("tone", tones))
        for review, version, feature in rows.select("review", "version", "feature").iter_rows()
    ]
    if not items:
        side = "test" if order.fixture == "holdout" else "training"
        raise RefusalError(
            f"{audience} has no theme, or no review with text left to draw in the {side} window as of {order.as_of}; "
            "try another --as-of or --fixture."
        )
    return Round(
        number=max((each.number for each in earlier), default=0) + 1,
        order=order,
        test_days=(window.windows.test_end - window.windows.test_start).days + 1,
        themes=themes,
        features=codebook.features,
        items=items,
        sheets=_dealt(items, informative, order, random),
        mix={trait: _mix(pool[trait], sample[trait]) for trait in TRAITS if len(sample)},
    )


def _pool(
    window: Selection, without: list[str], size: int, random: np.random.Generator
) -> pl.DataFrame:
    usable = window.facts.with_columns(position=pl.int_range(pl.len())).filter(
        "has_text", ~pl.col("review").cast(pl.String).is_in(without)
    )
    positions = usable.sort("review")["position"].gather(random.permutation(len(usable))[:size])
    return described(window.take(positions))


def _chosen(themes: list[Topic], names: Sequence[str]) -> list[Topic]:
    known = [theme.name for theme in themes]
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"There is no theme {unknown[0]!r}; pass --theme with one of {', '.join(known)}."
        )
    return [theme for theme in themes if theme.name in names or not names]


def _in_proportion(shuffled: pl.DataFrame, size: int, random: np.random.Generator) -> pl.DataFrame:
    """Every k-th review in order of kind, so that each kind has its share and each review the same chance."""
    if not (size := min(size, len(shuffled))):
        return shuffled.clear()
    places = (random.random() + np.arange(size)) * len(shuffled) / size
    return shuffled.sort(TRAITS, maintain_order=True)[places.astype(np.intp)]


def _with_a_feature(
    reviews: pl.DataFrame, features: Sequence[Topic], random: np.random.Generator
) -> pl.DataFrame:
    """Those that mention any, each with one of its own at random."""
    if not features:
        return reviews.clear().with_columns(feature=None)
    reviews = reviews.sort("review")[random.permutation(len(reviews))]
    found = reviews.select(
        feature.found_in(WORDS).alias(feature.name) for feature in features
    ).to_numpy()
    names = pl.Series([feature.name for feature in features]).gather(
        (found * random.random(found.shape)).argmax(axis=1)
    )
    return reviews.with_columns(feature=names).filter(np.asarray(found.any(axis=1)))


def _dealt(
    items: list[SheetItem],
    again: Sequence[SheetItem],
    order: RoundDesign,
    random: np.random.Generator,
) -> dict[str, list[SheetItem]]:
    """The overlap goes to everyone. Each rater has an order of their own, so that tiring hits different items."""
    sheets = {rater: list(again) for rater in order.raters}
    for task in ("themes", "tone"):
        own = [item for item in items if item.task == task]
        shared = round(order.overlap * len(own))
        for turn, at in enumerate(random.permutation(len(own))):
            for rater in (
                order.raters if turn < shared else [order.raters[turn % len(order.raters)]]
            ):
                sheets[rater].append(own[at])
    return {
        rater: [sheet[at] for at in random.permutation(len(sheet))]
        for rater, sheet in sheets.items()
    }


def _mix(reviews: pl.Series, sample: pl.Series) -> dict[str, Share]:
    counts = reviews.value_counts(name="n").sort("n", reviews.name, descending=[True, False])
    return {
        kind: Share(reviews=n / len(reviews), sample=int((sample == kind).sum()) / len(sample))
        for kind, n in counts.iter_rows()
    }
