"""Finding the nouns that reviews use, from their grammar alone."""

import numpy as np
import polars as pl

from pipelines.method.labels.languages import ENGLISH, KOREAN, Language, main_language
from pipelines.method.text.valence import is_evaluative
from pipelines.method.text.words import WORD, split_words, stem

_PUNCTUATION = r"[.,!?;:()\n]"
_KOREAN_NOUN = r"^([가-힣]+[가-힣--[다하]])(?:이|가|을|를)$"
_MIN_USES_AS_NOUN = 5
_NOUN_SHARE = 0.12


def word_table(texts: pl.Series) -> tuple[pl.DataFrame, Language]:
    """The words and punctuation of the texts, one per row, and the texts' main language.

    A row has the `word`, its `review`, its `stem`, and whether it is a `content` word.
    """
    words = split_words(texts + " .", f"{WORD}|{_PUNCTUATION}")
    distinct = pl.DataFrame(
        {"word": words.vocabulary, "stem": [stem(word) for word in words.vocabulary]},
        schema={"word": pl.String, "stem": pl.String},
    )
    counted = distinct.select("word", count=np.bincount(words.codes, minlength=len(distinct)))
    language = main_language(counted.filter(~pl.col("word").str.contains(_PUNCTUATION)))
    # Two Latin letters are rarely a subject, but two Hangul or Han characters often are.
    long_enough = pl.col("word").str.len_bytes().ge(3) & pl.col("word").str.len_chars().ge(2)
    spelt = pl.col("word").str.contains(r"^[[\p{L}\p{M}]--\p{Hiragana}]+$")
    distinct = distinct.with_columns(
        content=long_enough & spelt & ~pl.col("word").is_in(language.stopwords)
    )
    return distinct[words.codes].with_columns(review=words.owners), language


def nouns(texts: pl.Series) -> pl.DataFrame:
    """One row per noun or two-word noun phrase, with its usual `label` and all its `spellings`.

    The most used come first, where a phrase counts double for being more specific.
    """
    words, language = word_table(texts)
    found = _korean_nouns(words) if language is KOREAN else _nouns_by_position(words, language)
    vague = {stem(word) for word in language.vague}
    head = pl.col("key").str.split(" ").list.last()
    evaluative = pl.col("label").map_elements(is_evaluative, return_dtype=pl.Boolean)
    weight = pl.when(pl.col("key").str.contains(" ")).then(2).otherwise(1)
    return (
        found.filter(~head.is_in(vague), ~evaluative)
        .with_columns(rank=pl.col("reviews") * weight)
        .sort("rank", "key", descending=[True, False])
        .select("label", "spellings")
    )


def _nouns_by_position(words: pl.DataFrame, language: Language) -> pl.DataFrame:
    """Find words that follow a determiner and end a phrase: "my card was", "the pots are"."""
    word, content = pl.col("word"), pl.col("content")
    after_determiner = pl.lit(True)
    if language.determiners:
        after_determiner = word.shift(1).is_in(language.determiners)
    candidates = words.select(
        "review", "word", key="stem", content=content, as_noun=after_determiner & ~content.shift(-1)
    )
    if language is ENGLISH:  # In other languages the second word is often a verb.
        phrases = words.select(
            "review",
            word=word + " " + word.shift(-1),
            key=pl.col("stem") + " " + pl.col("stem").shift(-1),
            content=content & content.shift(-1),
            as_noun=after_determiner & ~content.shift(-2),
        )
        candidates = pl.concat([candidates, phrases])
    return (
        candidates.filter("content")
        .filter(pl.col("as_noun").sum().over("key") >= _MIN_USES_AS_NOUN)
        .group_by("key")
        .agg(
            label=word.filter("as_noun").mode().sort().first(),
            spellings=word.unique().sort(),
            reviews=pl.col("review").n_unique(),
            uses_as_noun=pl.col("as_noun").sum(),
        )
        .filter(pl.col("uses_as_noun") >= _NOUN_SHARE * pl.col("reviews"))
    )


def _korean_nouns(words: pl.DataFrame) -> pl.DataFrame:
    """Find words to which a subject or object particle is attached."""
    noun = pl.col("noun").drop_nulls()
    return (
        words.filter("content")
        .with_columns(noun=pl.col("word").str.extract(_KOREAN_NOUN).str.strip_suffix("들"))
        .group_by(key="stem")
        .agg(
            label=noun.mode().sort().first(),
            spellings=noun.unique().sort(),
            reviews=pl.col("review").n_unique(),
            uses_as_noun=noun.len(),
        )
        .filter(
            pl.col("uses_as_noun") >= _MIN_USES_AS_NOUN,
            pl.col("uses_as_noun") >= _NOUN_SHARE * pl.col("reviews"),
        )
        .filter(~pl.col("label").is_in(KOREAN.stopwords), pl.col("label").str.len_chars() >= 2)
    )
