"""Drawing a round: a hold-out from the test window, or a regression fixture from training."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pipelines.audits.labels.rounds import Round, RoundDesign, Share, SheetItem
from pipelines.audits.labels.scales import Task
from pipelines.audits.labels.traits import TRAITS, fetch_with_traits
from pipelines.errors import InputError, RefusalError
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.topics import Topic
from pipelines.reviews.selection import WORDS, Selection
from pipelines.reviews.split import Split
from pipelines.store.files import digest

_MIN_POOL = 3_000
"""Detecting a language is slow, so a large window is first cut down at random."""


def draw_round(
    audience: str,
    sides: Split,
    codebook: Codebook,
    design: RoundDesign,
    earlier: Sequence[Round],
    repeats: Sequence[SheetItem],
) -> Round:
    """Draw new items, and share them among the raters. Every rater also gets the `repeats`."""
    random = np.random.default_rng(design.seed)
    window = sides.heldout if design.fixture == "holdout" else sides.training
    other_fixture = [round_ for round_ in earlier if round_.order.fixture != design.fixture]
    excluded = [item.review for round_ in other_fixture for item in round_.items]
    pool_size = max(_MIN_POOL, 4 * (design.items + design.tones))
    pool = _draw_pool(window, excluded, pool_size, random)
    themes = _select_themes(codebook.themes, design.only)

    # The two tasks get different reviews, or asking about a feature would give away that the
    # labeller found it. So a third of a small pool is left for tone.
    for_themes = _not_yet_drawn(pool, "themes", earlier)
    size = design.items if themes else 0
    if design.tones and codebook.features:
        size = min(size, len(for_themes) * 2 // 3)
    theme_sample = _systematic_sample(for_themes, size, random)

    for_tone = _not_yet_drawn(pool, "tone", earlier).join(theme_sample, on="row", how="anti")
    for_tone = _assign_features(for_tone, codebook.features, random)
    tone_sample = _systematic_sample(for_tone, design.tones, random)

    items = [
        *_sheet_items(audience, "themes", theme_sample.with_columns(feature=None)),
        *_sheet_items(audience, "tone", tone_sample),
    ]
    if not items:
        side = "test" if design.fixture == "holdout" else "training"
        raise RefusalError(
            f"{audience} has no theme, or no review with text left to draw in the {side} window "
            f"as of {design.as_of}; try another --as-of or --fixture."
        )
    mix = {}
    if len(theme_sample):
        mix = {trait: _compare_shares(pool[trait], theme_sample[trait]) for trait in TRAITS}
    return Round(
        number=max((round_.number for round_ in earlier), default=0) + 1,
        order=design,
        test_days=(window.windows.test_end - window.windows.test_start).days + 1,
        themes=themes,
        features=codebook.features,
        items=items,
        sheets=_assign_raters(items, repeats, design, random),
        mix=mix,
    )


def _draw_pool(
    window: Selection, excluded: list[str], size: int, random: np.random.Generator
) -> pl.DataFrame:
    """Up to `size` of the window's reviews that have text, in random order, with their traits."""
    usable = window.facts.with_columns(position=pl.int_range(pl.len())).filter(
        "has_text", ~pl.col("review").cast(pl.String).is_in(excluded)
    )
    positions = usable.sort("review")["position"].gather(random.permutation(len(usable))[:size])
    return fetch_with_traits(window.take(positions))


def _select_themes(themes: list[Topic], names: Sequence[str]) -> list[Topic]:
    """The themes with these names, or all of them if no name is given."""
    known = [theme.name for theme in themes]
    for name in names:
        if name not in known:
            raise InputError(
                f"There is no theme {name!r}; pass --theme with one of {', '.join(known)}."
            )
    return [theme for theme in themes if theme.name in names or not names]


def _not_yet_drawn(pool: pl.DataFrame, task: Task, earlier: Sequence[Round]) -> pl.DataFrame:
    drawn = [item.review for round_ in earlier for item in round_.items if item.task == task]
    return pool.filter(~pl.col("review").is_in(drawn))


def _systematic_sample(
    shuffled: pl.DataFrame, size: int, random: np.random.Generator
) -> pl.DataFrame:
    """Sort the reviews by their traits, and take every k-th from a random start.

    Each kind of review then has its share of the sample, and each review has the same chance.
    """
    size = min(size, len(shuffled))
    if not size:
        return shuffled.clear()
    positions = (random.random() + np.arange(size)) * len(shuffled) / size
    return shuffled.sort(TRAITS, maintain_order=True)[positions.astype(np.intp)]


def _assign_features(
    reviews: pl.DataFrame, features: Sequence[Topic], random: np.random.Generator
) -> pl.DataFrame:
    """The reviews that mention any feature, each with one of its features picked at random."""
    if not features:
        return reviews.clear().with_columns(feature=None)
    reviews = reviews.sort("review")[random.permutation(len(reviews))]
    mentions = reviews.select(
        feature.found_in(WORDS).alias(feature.name) for feature in features
    ).to_numpy()
    picks = (mentions * random.random(mentions.shape)).argmax(axis=1)
    names = pl.Series([feature.name for feature in features]).gather(picks)
    return reviews.with_columns(feature=names).filter(np.asarray(mentions.any(axis=1)))


def _sheet_items(audience: str, task: Task, sample: pl.DataFrame) -> list[SheetItem]:
    return [
        SheetItem(
            id=f"r{digest(audience, task, review)[:9]}",
            task=task,
            review=review,
            version=version,
            feature=feature,
        )
        for review, version, feature in sample.select("review", "version", "feature").iter_rows()
    ]


def _assign_raters(
    items: list[SheetItem],
    repeats: Sequence[SheetItem],
    design: RoundDesign,
    random: np.random.Generator,
) -> dict[str, list[SheetItem]]:
    """Each rater's items. The overlap goes to everyone, and the rest to the raters in turn."""
    sheets = {rater: list(repeats) for rater in design.raters}
    for task in ("themes", "tone"):
        task_items = [item for item in items if item.task == task]
        shared = round(design.overlap * len(task_items))
        for turn, item in enumerate(_shuffle(task_items, random)):
            next_rater = design.raters[turn % len(design.raters)]
            raters = design.raters if turn < shared else [next_rater]
            for rater in raters:
                sheets[rater].append(item)
    # Each rater has an order of their own, so that fatigue affects different items.
    return {rater: _shuffle(sheet, random) for rater, sheet in sheets.items()}


def _shuffle(items: list[SheetItem], random: np.random.Generator) -> list[SheetItem]:
    return [items[position] for position in random.permutation(len(items))]


def _compare_shares(pool: pl.Series, sample: pl.Series) -> dict[str, Share]:
    """The share of each value of a trait in the pool and in the sample, commonest first."""
    counts = pool.value_counts(name="n").sort("n", pool.name, descending=[True, False])
    return {
        value: Share(reviews=count / len(pool), sample=int((sample == value).sum()) / len(sample))
        for value, count in counts.iter_rows()
    }
