"""Finding the nouns that reviews use, from their grammar alone."""

import numpy as np
import polars as pl

from pipelines.method.labels.languages import ENGLISH, KOREAN, Language, main_language
from pipelines.method.text.valence import is_evaluative
from pipelines.method.text.words import WORD, split_words, stem

_PUNCTUATION = r"[.,!?;:()\n]"
_KOREAN_NOUN = r"^([가-힣]+[가-힣--[다하]])(?:이|가|을|를)$"
_LEAST_SIGHTINGS = 5
_NOUN_SHARE = 0.12


def word_table(texts: pl.Series) -> tuple[pl.DataFrame, Language]:
    """One row per word or mark in order, with its `review`, its `stem`, and whether it is a `content` word."""
    words = split_words(texts + " .", f"{WORD}|{_PUNCTUATION}")
    distinct = pl.DataFrame(
        {"word": words.vocabulary, "stem": [stem(word) for word in words.vocabulary]},
        schema={"word": pl.String, "stem": pl.String},
    )
    counted = distinct.select("word", count=np.bincount(words.codes, minlength=len(distinct)))
    language = main_language(counted.filter(~pl.col("word").str.contains(_PUNCTUATION)))
    # Two Latin letters are rarely a subject, but two Hangul or Han characters are the usual length of one.
    long_enough = pl.col("word").str.len_bytes().ge(3) & pl.col("word").str.len_chars().ge(2)
    spelt = pl.col("word").str.contains(r"^[[\p{L}\p{M}]--\p{Hiragana}]+$")
    distinct = distinct.with_columns(
        content=long_enough & spelt & ~pl.col("word").is_in(language.stopwords)
    )
    return distinct[words.codes].with_columns(review=words.owners), language


def nouns(texts: pl.Series) -> pl.DataFrame:
    """One row per noun or two-word noun phrase: its usual spelling as `label`, and all its `spellings`.

    The most used come first, where a phrase counts double for being more specific.
    """
    words, language = word_table(texts)
    found = _korean(words) if language is KOREAN else _spaced(words, language)
    vague = {stem(word) for word in language.vague}
    head = pl.col("key").str.split(" ").list.last()
    found = found.filter(
        ~head.is_in(vague), ~pl.col("label").map_elements(is_evaluative, return_dtype=pl.Boolean)
    ).with_columns(rank=pl.col("reviews") * (1 + pl.col("key").str.contains(" ").cast(pl.UInt32)))
    return found.sort("rank", "key", descending=[True, False]).select("label", "spellings")


def _spaced(words: pl.DataFrame, language: Language) -> pl.DataFrame:
    """A noun follows a determiner and ends its phrase: "my card was", "the savings pots are"."""
    word, content = pl.col("word"), pl.col("content")
    announced = word.shift(1).is_in(language.determiners) if language.determiners else pl.lit(True)
    single = words.select(
        "review", "word", key="stem", kept=content, sighted=announced & ~content.shift(-1)
    )
    double = words.select(
        "review",
        word=word + " " + word.shift(-1),
        key=pl.col("stem") + " " + pl.col("stem").shift(-1),
        kept=content
        & content.shift(-1)
        & (language is ENGLISH),  # Elsewhere the second word is often a verb.
        sighted=announced & ~content.shift(-2),
    )
    return (
        pl.concat([single, double])
        .filter("kept")
        .filter(pl.col("sighted").sum().over("key") >= _LEAST_SIGHTINGS)
        .group_by("key")
        .agg(
            label=word.filter("sighted").mode().sort().first(),
            spellings=word.unique().sort(),
            reviews=pl.col("review").n_unique(),
            sightings=pl.col("sighted").sum(),
        )
        .filter(pl.col("sightings") >= _NOUN_SHARE * pl.col("reviews"))
    )


def _korean(words: pl.DataFrame) -> pl.DataFrame:
    """A noun is what a subject or object particle is attached to."""
    noun = pl.col("noun").drop_nulls()
    return (
        words.filter("content")
        .with_columns(noun=pl.col("word").str.extract(_KOREAN_NOUN).str.strip_suffix("들"))
        .group_by(key="stem")
        .agg(
            label=noun.mode().sort().first(),
            spellings=noun.unique().sort(),
            reviews=pl.col("review").n_unique(),
            sightings=noun.len(),
        )
        .filter(
            pl.col("sightings") >= _LEAST_SIGHTINGS,
            pl.col("sightings") >= _NOUN_SHARE * pl.col("reviews"),
        )
        .filter(~pl.col("label").is_in(KOREAN.stopwords), pl.col("label").str.len_chars() >= 2)
    )
