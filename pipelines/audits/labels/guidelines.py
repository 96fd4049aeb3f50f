"""The raters' guidelines, with examples from training reviews that no round has drawn."""

from collections.abc import Collection
from dataclasses import dataclass

import jinja2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.audits.labels.rounds import Round
from pipelines.bundled import REPORTS
from pipelines.method.answerers.retrieval import best
from pipelines.method.labels.builtin import DEFINITIONS
from pipelines.method.labels.sentiment import read_words
from pipelines.method.labels.topics import Topic
from pipelines.method.text.escaping import without_controls
from pipelines.method.text.index import embeddings_of
from pipelines.method.text.masking import excerpt
from pipelines.reviews.training import TrainingReviews

_SEARCHED = 5_000
_EXAMPLES = 2
_LENGTHS = (20, 220)


@dataclass(frozen=True)
class Examples:
    clear: list[str]
    borderline: list[str]


@dataclass(frozen=True)
class Guidelines:
    page: bytes
    quoted: list[int]
    """The keys of the reviews that are its examples."""


def guidelines(
    audience: str, asked: Round, training: TrainingReviews, drawn: Collection[str]
) -> Guidelines:
    """`drawn` are the reviews that are put before raters."""
    reviews = training.take(training.newest_with_text(_SEARCHED))
    texts = reviews.texts().str.strip_chars()
    usable = texts.str.len_chars().is_between(*_LENGTHS) & ~reviews.facts["review"].cast(
        pl.String
    ).is_in(list(drawn))
    usable &= texts.is_first_distinct()
    texts, vectors = (
        texts.filter(usable),
        embeddings_of(reviews)[usable.to_numpy()].astype(np.float64),
    )
    themes = [
        (theme, definition(theme), _of_theme(theme, texts, vectors)) for theme in asked.themes
    ]
    tones = _of_tones(texts)
    examples = {quote for *_, each in themes for quote in (*each.clear, *each.borderline)}.union(
        *tones.values()
    )
    candidates = zip(
        reviews.facts["review"].filter(usable), _quoted(texts, np.arange(len(texts))), strict=True
    )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(REPORTS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = environment.get_template("guidelines.html").render(
        audience=audience,
        asked=asked,
        tasks={item.task for sheet in asked.sheets.values() for item in sheet},
        themes=themes,
        tones=tones,
    )
    return Guidelines(
        without_controls(page).encode(), [key for key, quote in candidates if quote in examples]
    )


def definition(topic: Topic) -> str:
    if topic.source == "builtin" and topic.name in DEFINITIONS:
        return DEFINITIONS[topic.name]
    return f"The review says something about {topic.label}, in these words or in others."


def _of_theme(theme: Topic, texts: pl.Series, vectors: NDArray[np.float64]) -> Examples:
    """The most typical of the pattern's finds; and its least typical find, with the likest review that it misses."""
    found = texts.to_frame().select(theme.found_in(pl.first())).to_series().to_numpy()
    if not 0 < found.sum() < len(found):
        return Examples([], [])
    likeness = vectors @ (vectors[found].mean(axis=0) - vectors[~found].mean(axis=0))
    likeness += 1 - likeness.min()
    clear = best(likeness * found, _EXAMPLES)
    borderline = [
        at for at in (*best(found / likeness, 1), *best(likeness * ~found, 1)) if at not in clear
    ]
    return Examples(_quoted(texts, clear), _quoted(texts, np.array(borderline, np.intp)))


def _of_tones(texts: pl.Series) -> dict[str, list[str]]:
    if texts.is_empty():
        return {}
    valence = read_words(texts)["valence"].to_numpy()
    mixed = texts.str.contains(r"(?i)\bbut\b").to_numpy() / (1 + np.abs(valence))
    scores = {"Clearly negative": -valence, "Clearly positive": valence, "Borderline": mixed}
    return {
        name: quotes
        for name, score in scores.items()
        if (quotes := _quoted(texts, best(score, _EXAMPLES)))
    }


def _quoted(texts: pl.Series, positions: NDArray[np.intp]) -> list[str]:
    return [excerpt(text, _LENGTHS[1]) for text in texts.gather(positions)]
