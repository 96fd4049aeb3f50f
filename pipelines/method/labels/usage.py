"""How a sample of reviews uses each word: how often, where in a sentence, and as what."""

import functools
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.labels.languages import Language, language_of
from pipelines.method.text.dictionaries import frequencies, language_codes, lemma, stop_words
from pipelines.method.text.words import WORD, Words, split_words

RARE = 5e-7
"""The frequency that is assumed for a word which the language's list lacks."""
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff가-힣]")
"""Japanese, Chinese and Korean, which often leave out the spaces between words."""

_PUNCTUATION = r"[.,!?;:()\n。、！？，]"
_SPELT = re.compile(r"[^\W\d_\u3040-\u309f]+")
_CAPITALISED = r"[\p{Ll},] \p{Ll}?\p{Lu}\p{L}*\p{Ll}"
_KOREAN_NOUN = re.compile(r"([가-힣]+?[가-힣](?<![다하]))들?[이가을를]")
_SCRIPTS = {"ko": "[가-힣]", "ja": "[ぁ-ヿ]", "zh": "[一-鿿]"}
_HANGUL = re.compile(_SCRIPTS["ko"])
_PARTICLES = ("in", "up")
"""These make a phrase with an English word, as in "check in" and "sign up"."""
_LEAST_USES = 3
_LEAST_PLURAL = 0.3
_LEAST_LANGUAGE_SHARE = 0.08
_LANGUAGE_SAMPLE = 1_000
_LEAST_STOP_WORDS = 3


@dataclass(frozen=True)
class Usage:
    satisfied: float
    """The share of the reviews whose rating is above the middle of the scale."""
    lemmas: pl.DataFrame
    """A row for each lemma, with the fields of `subjects.Word`."""


def measure_usage(texts: pl.Series, is_satisfied: pl.Series) -> Usage:
    words = split_words(texts + " .", f"{WORD}|{_PUNCTUATION}")
    counts = np.bincount(words.codes, minlength=len(words.vocabulary))
    shares = language_shares(texts.tail(_LANGUAGE_SAMPLE))
    vocabulary = _describe_words(words.vocabulary, counts, shares)
    uses = _describe_uses(words, vocabulary, [language_of(code) for code in shares])
    uses = uses.with_columns(satisfied=is_satisfied.gather(uses["review"]))
    lemmas = _describe_lemmas(uses)
    general = vocabulary.group_by("lemma").agg(pl.col("frequency").sort().sum())
    lemmas = (
        lemmas.join(general, on="lemma")
        .join(_capitalised(texts, vocabulary), on="lemma", how="left")
        .join(_phrases(uses), on="lemma", how="left")
        .with_columns(
            keyness=pl.col("uses") / len(words.codes) / pl.max_horizontal("frequency", RARE),
            is_known=pl.col("frequency") > 0,
            capitalised=pl.col("capitalised").fill_null(0) / pl.col("uses"),
            phrase=pl.when(2 * pl.col("phrase_uses") >= pl.col("uses")).then("phrase"),
        )
    )
    return Usage(
        float(is_satisfied.to_numpy().mean()), lemmas.drop("frequency", "phrase_uses").sort("lemma")
    )


def language_shares(texts: pl.Series) -> dict[str, float]:
    """The share of the texts in each language that has enough of them, the largest first.

    A text's language is shown by its script or else by its stop words. English is the default.
    """
    by_script = pl.coalesce(
        pl.when(pl.first().str.contains(script)).then(pl.lit(code))
        for code, script in _SCRIPTS.items()
    )
    scripted = texts.to_frame().select(by_script).to_series()
    words = split_words(texts.filter(scripted.is_null()))
    listed = pl.DataFrame(
        {"word": pl.Series(words.vocabulary, dtype=pl.String).gather(words.codes)}
    ).with_columns(text=words.owners)
    by_stop_words = (
        listed.join(_stop_word_table(), on="word")
        .group_by("text", "language")
        .agg(pl.col("weight").sum(), hits=pl.len())
        .sort("weight", "language", descending=[True, False])
        .unique("text", keep="first")
        .filter(pl.col("hits") >= _LEAST_STOP_WORDS)
    )
    counts = Counter([*scripted.drop_nulls(), *by_stop_words["language"]])
    ranked = sorted(counts.items(), key=lambda each: (-each[1], each[0]))
    shares = {code: count / counts.total() for code, count in ranked}
    kept = {code: share for code, share in shares.items() if share >= _LEAST_LANGUAGE_SHARE}
    return kept or {"en": 1.0}


@functools.cache
def _stop_word_table() -> pl.DataFrame:
    """Each language's stop words. One that many languages have weighs little in each."""
    rows = [(word, code) for code in language_codes() for word in stop_words(code) if len(word) > 1]
    table = pl.DataFrame(rows, schema=["word", "language"], orient="row")
    return table.with_columns(weight=1_000 // pl.len().over("word"))


def _describe_words(
    words: list[str], counts: NDArray[np.intp], shares: dict[str, float]
) -> pl.DataFrame:
    """For each distinct word, its language, lemma and frequency. Only content words get a lemma."""
    languages = [language_of(code) for code in shares]
    stop = frozenset().union(*(language.stopwords for language in languages))
    korean_nouns = _korean_nouns(words, counts) if "ko" in shares else set()
    counted_nouns: set[str] = set()
    rows: list[tuple[str, bool, str | None, str | None, float]] = []
    for word, count in zip(words, counts.tolist(), strict=True):
        # Two Latin letters are rarely a subject, but two Hangul or Han characters often are.
        is_long_enough = len(word) >= 2 and len(word.encode()) >= 3
        is_content = is_long_enough and word not in stop and bool(_SPELT.fullmatch(word))
        if not is_content or (count < _LEAST_USES and not korean_nouns):
            rows.append((word, is_content, None, None, 0.0))
            continue
        noun = _longest_prefix(word, korean_nouns)
        general = {
            code: share * frequencies(code).get(noun or word, 0) for code, share in shares.items()
        }
        code = "ko" if noun else max(general, key=lambda each: general[each])
        root = noun or (None if _HANGUL.match(word) else _lemma(word, code))
        frequency = 0.0 if noun in counted_nouns else sum(general.values())
        if noun:
            counted_nouns.add(noun)
        rows.append((word, True, None if root in stop else root, code, frequency))
    schema = {
        "word": pl.String,
        "content": pl.Boolean,
        "lemma": pl.String,
        "language": pl.String,
        "frequency": pl.Float64,
    }
    return pl.DataFrame(rows, schema=schema, orient="row")


def _lemma(word: str, code: str) -> str:
    derived_noun = language_of(code).derived_noun
    match = re.fullmatch(derived_noun, word) if derived_noun else None
    return match[1] if match else lemma(word, code)


def _korean_nouns(words: list[str], counts: NDArray[np.intp]) -> set[str]:
    """Korean has no list of lemmas, but its nouns take a subject or object particle."""
    uses: Counter[str] = Counter()
    for word, count in zip(words, counts, strict=True):
        match = _KOREAN_NOUN.fullmatch(word)
        if match:
            uses[match[1]] += int(count)
    return {noun for noun, count in uses.items() if count >= _LEAST_USES}


def _longest_prefix(word: str, nouns: set[str]) -> str | None:
    prefixes = (word[:length] for length in range(len(word), 1, -1))
    return next((prefix for prefix in prefixes if prefix in nouns), None) if nouns else None


def _describe_uses(
    words: Words, vocabulary: pl.DataFrame, languages: list[Language]
) -> pl.DataFrame:
    """A row for each use of a word that has a lemma."""
    determiners = [word for language in languages for word in language.noun_markers]
    word = pl.col("word")
    marked = vocabulary.with_columns(
        is_pause=word.str.contains(_PUNCTUATION),
        is_determiner=word.is_in(determiners),
        has_particle=word.str.contains("[가-힣][이가을를]$") & (word != pl.col("lemma")),
        is_particle=word.str.contains("^[がを]"),
    )
    content, is_pause, is_determiner = map(pl.col, ("content", "is_pause", "is_determiner"))
    # A noun follows a determiner, perhaps with one word between, and ends the phrase.
    follows_determiner = is_determiner.shift(1) | (is_determiner.shift(2) & content.shift(1))
    ends_phrase = ~content.shift(-1) | (pl.col("language") != "en")
    direct = is_determiner.shift(1)
    starts_clause = is_pause.shift(1, fill_value=True)
    return (
        marked[words.codes]
        .with_columns(review=words.owners)
        .with_columns(
            as_noun=(
                (pl.when(pl.col("language") == "en").then(follows_determiner).otherwise(direct))
                & ends_phrase
                | pl.col("has_particle")
                | pl.col("is_particle").shift(-1)
            ).fill_null(False),
            alone=starts_clause & is_pause.shift(-1),
            brief=(starts_clause & is_pause.shift(-2))
            | (is_pause.shift(-1) & (starts_clause | is_pause.shift(2, fill_value=True))),
            opening=starts_clause & ~is_pause.shift(-1),
            next_lemma=pl.coalesce("lemma", pl.when(word.is_in(_PARTICLES)).then(word)).shift(-1),
            next_word=word.shift(-1),
        )
        .drop_nulls("lemma")
    )


def _describe_lemmas(uses: pl.DataFrame) -> pl.DataFrame:
    """A row for each lemma. It is summed from a row for each word, which is far quicker."""
    marks = ("as_noun", "alone", "brief", "opening", "satisfied")
    word, count = pl.col("word"), pl.col("uses")
    is_plural = word.str.ends_with("s") & (word != pl.col("lemma")) & (pl.col("language") == "en")
    words = (
        uses.group_by("word")
        .agg(
            pl.first("lemma", "language"),
            pl.sum(*marks),
            pl.count(*marks).name.suffix("_known"),
            uses=pl.len(),
        )
        .with_columns(
            plural=count * is_plural,
            as_verb=count * word.str.contains("(ed|ing)$"),
            bare=count * (word == pl.col("lemma")),
        )
        .sort("word")
    )
    lemmas = words.group_by("lemma").agg(
        pl.col("language").min(),
        *(pl.sum(mark) / pl.sum(f"{mark}_known") for mark in marks),
        pl.sum("as_verb") / count.sum(),
        pl.sum("bare") / count.sum(),
        forms=word,
        uses=count.sum(),
        usual=pl.when(pl.sum("plural") / count.sum() >= _LEAST_PLURAL)
        .then(word.get(pl.col("plural").arg_max()))
        .when(pl.sum("as_noun") > 0)
        .then(word.get(pl.col("as_noun").arg_max()))
        .otherwise(word.get(count.arg_max())),
    )
    reviews = uses.select("lemma", "review").unique().group_by("lemma").agg(reviews=pl.len())
    return lemmas.join(reviews, on="lemma")


def _capitalised(texts: pl.Series, vocabulary: pl.DataFrame) -> pl.DataFrame:
    """How often each lemma has a capital in the middle of a sentence."""
    found = texts.str.extract_all(_CAPITALISED).explode().drop_nulls()
    words = found.str.slice(2).str.to_lowercase().to_frame("word")
    return words.join(vocabulary, on="word").group_by("lemma").agg(capitalised=pl.len())


def _phrases(uses: pl.DataFrame) -> pl.DataFrame:
    """The commonest two-word English phrase that each lemma is part of."""
    pairs = (
        uses.filter(pl.col("language") == "en", pl.col("next_lemma").is_not_null())
        .group_by("lemma", "next_lemma", phrase=pl.col("word") + " " + pl.col("next_word"))
        .len()
        .sort("len", "phrase", descending=[True, False])
        .group_by("lemma", "next_lemma")
        .agg(pl.first("phrase"), phrase_uses=pl.sum("len"))
    )
    either_word = pl.concat(
        pairs.select(pl.col(name).alias("lemma"), "phrase", "phrase_uses")
        for name in ("lemma", "next_lemma")
    )
    ranked = either_word.sort("phrase_uses", "phrase", descending=[True, False])
    return ranked.unique("lemma", keep="first")
