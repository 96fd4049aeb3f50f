"""What kind of text a review is, for drawing a fair sample and for breaking the results down."""

import functools
from typing import Any

import polars as pl

from pipelines.reviews.readers.facets import languages
from pipelines.reviews.selection import WORDS, Selection

UNKNOWN = "unknown"
GROUPINGS = ("language", "script", "platform")
TRAITS = (*GROUPINGS, "awkward", "length")

_SCRIPTS = {
    **{
        name: rf"\p{{{name}}}"
        for name in ("Latin", "Cyrillic", "Greek", "Arabic", "Hebrew", "Devanagari", "Thai")
    },
    "Hangul": r"\p{Hangul}",
    "Han or kana": r"[\p{Han}\p{Hiragana}\p{Katakana}]",
    "other": r"\p{L}",
}
_SURE = 0.7


def with_traits(reviews: pl.DataFrame) -> pl.DataFrame:
    """From `title`, `text`, `platform` and `language`. Where the last is not given it is detected, or unknown."""
    letters = {name: WORDS.str.count_matches(pattern) for name, pattern in _SCRIPTS.items()}
    everything = letters.pop("other")
    most, size = pl.max_horizontal(letters.values()), WORDS.str.strip_chars().str.len_chars()
    script = pl.coalesce(
        pl.when(count == most).then(pl.lit(name)) for name, count in letters.items()
    )
    given = languages(reviews["language"]).str.extract(r"^([^-]+)")
    texts = reviews.select(WORDS).to_series()
    return reviews.with_columns(
        language=pl.Series(
            [each or _detected(text) for each, text in zip(given, texts, strict=True)],
            dtype=pl.String,
        ),
        platform=pl.col("platform").fill_null(UNKNOWN),
        script=pl.when(everything == 0)
        .then(pl.lit("none"))
        .when(2 * most < everything)
        .then(pl.lit("other"))
        .otherwise(script),
        awkward=pl.coalesce(
            pl.when(everything == 0).then(pl.lit("no letters")),
            pl.when(WORDS.str.contains(r"https?://|www\.|</?[a-z]+>|&[a-z]+;|\x{fffd}")).then(
                pl.lit("links or markup")
            ),
            pl.when(5 * most < 4 * everything).then(pl.lit("mixed scripts")),
            pl.when(WORDS.str.count_matches(r"\p{Lu}") > 0.7 * everything + 5).then(
                pl.lit("capitals")
            ),
            pl.when(WORDS.str.contains(r"\p{Emoji_Presentation}")).then(pl.lit("emoji")),
            pl.lit("plain"),
        ),
        length=pl.when(size < 30)
        .then(pl.lit("short"))
        .when(size < 300)
        .then(pl.lit("medium"))
        .otherwise(pl.lit("long")),
    )


def described(reviews: Selection) -> pl.DataFrame:
    """One row per review, with its `row` in the corpus, its texts and its traits."""
    stored = reviews.fetch("title", "text", "language")
    facts = reviews.facts.select(pl.col("review", "version").cast(pl.String), "rating", "platform")
    return with_traits(facts.hstack(stored).with_columns(row=reviews.rows))


def _detected(text: str) -> str:
    language, chance = _identifier().classify(text[:500].lower())
    return str(language) if chance >= _SURE else UNKNOWN


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
