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
}
_LINKS_OR_MARKUP = r"https?://|www\.|</?[a-z]+>|&[a-z]+;|\x{fffd}"
_MIN_LANGUAGE_PROBABILITY = 0.7


def with_traits(reviews: pl.DataFrame) -> pl.DataFrame:
    """Add a column for each of `TRAITS`, from `title`, `text`, `platform` and `language`.

    A language that is not given is detected, or else unknown.
    """
    letters = WORDS.str.count_matches(r"\p{L}")
    by_script = {name: WORDS.str.count_matches(pattern) for name, pattern in _SCRIPTS.items()}
    in_main_script = pl.max_horizontal(by_script.values())
    main_script = pl.coalesce(
        pl.when(count == in_main_script).then(pl.lit(name)) for name, count in by_script.items()
    )
    script = (
        pl.when(letters == 0)
        .then(pl.lit("none"))
        .when(2 * in_main_script < letters)
        .then(pl.lit("other"))
        .otherwise(main_script)
    )
    awkward = (
        pl.when(letters == 0)
        .then(pl.lit("no letters"))
        .when(WORDS.str.contains(_LINKS_OR_MARKUP))
        .then(pl.lit("links or markup"))
        .when(5 * in_main_script < 4 * letters)
        .then(pl.lit("mixed scripts"))
        .when(WORDS.str.count_matches(r"\p{Lu}") > 0.7 * letters + 5)
        .then(pl.lit("capitals"))
        .when(WORDS.str.contains(r"\p{Emoji_Presentation}"))
        .then(pl.lit("emoji"))
        .otherwise(pl.lit("plain"))
    )
    characters = WORDS.str.strip_chars().str.len_chars()
    length = (
        pl.when(characters < 30)
        .then(pl.lit("short"))
        .when(characters < 300)
        .then(pl.lit("medium"))
        .otherwise(pl.lit("long"))
    )
    return reviews.with_columns(
        language=_language(reviews),
        platform=pl.col("platform").fill_null(UNKNOWN),
        script=script,
        awkward=awkward,
        length=length,
    )


def fetch_with_traits(reviews: Selection) -> pl.DataFrame:
    """One row per review, with its `row` in the corpus, its texts and its traits."""
    stored = reviews.fetch("title", "text", "language")
    facts = reviews.facts.select(pl.col("review", "version").cast(pl.String), "rating", "platform")
    return with_traits(facts.hstack(stored).with_columns(row=reviews.rows))


def _language(reviews: pl.DataFrame) -> pl.Series:
    """Each review's language without its region, such as `en`."""
    given = languages(reviews["language"]).str.extract(r"^([^-]+)")
    texts = reviews.select(WORDS).to_series()
    codes = [code or _detect_language(text) for code, text in zip(given, texts, strict=True)]
    return pl.Series(codes, dtype=pl.String)


def _detect_language(text: str) -> str:
    language, probability = _identifier().classify(text[:500].lower())
    return str(language) if probability >= _MIN_LANGUAGE_PROBABILITY else UNKNOWN


@functools.cache
def _identifier() -> Any:
    # The detector is slow to load, and is needed only for reviews with no language.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
