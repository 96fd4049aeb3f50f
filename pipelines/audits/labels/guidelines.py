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

_REVIEWS_SEARCHED = 5_000
_EXAMPLES_OF_EACH_KIND = 2
_SHORTEST_EXAMPLE, _LONGEST_EXAMPLE = 20, 220


@dataclass(frozen=True)
class Examples:
    """Quotes that show raters what a theme is."""

    clear: list[str]
    borderline: list[str]


@dataclass(frozen=True)
class Guidelines:
    """The HTML page that every rater of a round gets."""

    page: bytes
    quoted: list[int]
    """The keys of the reviews that the page quotes."""


def render_guidelines(
    audience: str, round_: Round, training: TrainingReviews, drawn: Collection[str]
) -> Guidelines:
    """The guidelines for a round. They quote none of the `drawn` reviews, which raters label."""
    reviews = training.take(training.newest_with_text(_REVIEWS_SEARCHED))
    keys = reviews.facts["review"]
    texts = reviews.texts().str.strip_chars()
    usable = (
        texts.str.len_chars().is_between(_SHORTEST_EXAMPLE, _LONGEST_EXAMPLE)
        & ~keys.cast(pl.String).is_in(list(drawn))
        & texts.is_first_distinct()
    )
    keys = keys.filter(usable)
    texts = texts.filter(usable)
    vectors = embeddings_of(reviews)[usable.to_numpy()].astype(np.float64)

    themes = [
        (theme, definition(theme), _theme_examples(theme, texts, vectors))
        for theme in round_.themes
    ]
    tones = _tone_examples(texts)
    shown = {quote for quotes in tones.values() for quote in quotes}
    for _, _, examples in themes:
        shown.update(examples.clear, examples.borderline)
    all_quotes = _quotes(texts, np.arange(len(texts)))
    quoted = [key for key, quote in zip(keys, all_quotes, strict=True) if quote in shown]

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(REPORTS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = environment.get_template("guidelines.html").render(
        audience=audience,
        asked=round_,
        tasks={item.task for sheet in round_.sheets.values() for item in sheet},
        themes=themes,
        tones=tones,
    )
    return Guidelines(without_controls(page).encode(), quoted)


def definition(topic: Topic) -> str:
    """What a theme means, as both raters and a language model are told."""
    if topic.source == "builtin" and topic.name in DEFINITIONS:
        return DEFINITIONS[topic.name]
    return f"The review says something about {topic.label}, in these words or in others."


def _theme_examples(theme: Topic, texts: pl.Series, vectors: NDArray[np.float64]) -> Examples:
    """Examples of a theme, picked by how near each review's embedding is to the pattern's matches.

    The clear ones are the most typical matches. The borderline ones are the least typical match,
    and the most typical review that the pattern misses.
    """
    matches = texts.to_frame().select(theme.found_in(pl.first())).to_series().to_numpy()
    if not 0 < matches.sum() < len(matches):
        return Examples([], [])
    typicality = vectors @ (vectors[matches].mean(axis=0) - vectors[~matches].mean(axis=0))
    # `best` passes over scores of 0, so every review's is raised to 1 or more.
    typicality += 1 - typicality.min()
    clear = best(typicality * matches, _EXAMPLES_OF_EACH_KIND)
    weakest_match = best(matches / typicality, 1)
    nearest_miss = best(typicality * ~matches, 1)
    borderline = [position for position in (*weakest_match, *nearest_miss) if position not in clear]
    return Examples(_quotes(texts, clear), _quotes(texts, np.array(borderline, np.intp)))


def _tone_examples(texts: pl.Series) -> dict[str, list[str]]:
    """Quotes by heading. A borderline review has the word "but" and a valence near 0."""
    if texts.is_empty():
        return {}
    valence = read_words(texts)["valence"].to_numpy()
    mixed = texts.str.contains(r"(?i)\bbut\b").to_numpy() / (1 + np.abs(valence))
    scores = {"Clearly negative": -valence, "Clearly positive": valence, "Borderline": mixed}
    examples = {}
    for heading, score in scores.items():
        quotes = _quotes(texts, best(score, _EXAMPLES_OF_EACH_KIND))
        if quotes:
            examples[heading] = quotes
    return examples


def _quotes(texts: pl.Series, positions: NDArray[np.intp]) -> list[str]:
    return [excerpt(text, _LONGEST_EXAMPLE) for text in texts.gather(positions)]
