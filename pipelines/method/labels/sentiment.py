"""How a review feels about a feature, judged on the sentences that mention it."""

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pipelines.method.labels import intents
from pipelines.method.labels.builtin import PROBLEM_REPORTS, any_of
from pipelines.method.labels.inference import Inference
from pipelines.method.labels.topics import Topic, matching, pattern_matches
from pipelines.method.text.index import terms_of
from pipelines.method.text.valence import WORD_OR_PAUSE, denies, valence
from pipelines.method.text.words import flatten, split_words, terms
from pipelines.reviews.selection import WORDS, Selection
from pipelines.reviews.training import TrainingReviews
from pipelines.store.files import Document

TONES = ("negative", "neutral", "positive")

_SAMPLE = 20_000
_LEAST_REVIEWS = 5
_SHRINKAGE = 10
_STARS_WEIGHT = 0.2
_NEUTRAL = 0.25
_COMPLAINT = 0.5
_PLEA = any_of([*intents.REQUEST, r"(?:why|please|should)\b"]) + rf"|{intents.OPENING_REQUEST}|\?"
_CONTRAST = any_of([r"(?:but|however|except|unfortunately|although|instead|yet)\b"])
_PRAISE_BY_DENIAL = any_of(
    [
        r"(?:can.?t|cannot|couldn.?t) "
        r"(?:wait|fault|beat|thank|recommend|praise|imagine|ask for|be (?:happ|bett|eas))"
    ]
)


class Lexicon(Document):
    """How far each term leans toward high or low ratings in training.

    Unlike the general valence of words, which is English, this works in any language.
    """

    terms: list[int]
    """The terms' hashes, in ascending order."""
    leanings: list[float]

    def score(self, term_lists: pl.Series) -> NDArray[np.float64]:
        """tanh(Σ leaning ÷ √terms) for each list."""
        flat, owners = flatten(term_lists)
        places = pc.index_in(flat, value_set=pa.array(self.terms, pa.uint32()))
        unknown = len(self.terms)
        leanings = np.array([*self.leanings, 0.0])[places.fill_null(unknown).to_numpy()]
        sizes = np.maximum(np.bincount(owners, minlength=len(term_lists)), 1)
        return np.asarray(np.tanh(np.bincount(owners, leanings, len(term_lists)) / np.sqrt(sizes)))


def learn_lexicon(training: TrainingReviews) -> Lexicon:
    sample = training.take(training.newest_with_text(_SAMPLE))
    return fit_lexicon(terms_of(sample), polarity(sample.facts["rating"].to_numpy(), sample.scale))


def fit_lexicon(term_lists: pl.Series, stars: NDArray[np.float64]) -> Lexicon:
    """Learn each term's leaning: the mean polarity of the reviews that use it.

    The mean is taken relative to that of the average term, and is shrunk toward 0.
    """
    flat, owners = flatten(term_lists.list.unique(maintain_order=True))
    if not len(flat):
        return Lexicon(terms=[], leanings=[])
    encoded = pa.array(flat).dictionary_encode()  # Hashing is quicker than `np.unique`'s sort.
    distinct, codes = encoded.dictionary.to_numpy(), encoded.indices.to_numpy()
    reviews = np.bincount(codes)
    leanings = np.bincount(codes, stars[owners] - stars[owners].mean()) / (reviews + _SHRINKAGE)
    ascending = np.argsort(distinct)
    common = ascending[reviews[ascending] >= _LEAST_REVIEWS]
    return Lexicon(terms=distinct[common].tolist(), leanings=leanings[common].round(3).tolist())


def polarity(ratings: NDArray[np.number], scale: range) -> NDArray[np.float64]:
    """Ratings from −1 at the bottom of the scale to 1 at the top."""
    return 2 * (ratings.astype(np.float64) - scale[0]) / (scale[-1] - scale[0]) - 1


def tones(reviews: Selection, feature: Topic, lexicon: Lexicon) -> pl.Series:
    """Each review's position in `TONES`, or null where it does not mention the feature."""
    mentioned = pattern_matches(reviews, feature).to_numpy()
    passages = reviews.derived_where(
        matching(feature), f"passages/2/{feature.rule}", lambda texts: read_passages(texts, feature)
    )
    stars = polarity(reviews.facts["rating"].to_numpy()[mentioned], reviews.scale)
    score = sentiment(passages, stars, lexicon)
    tone = np.zeros(len(reviews), np.int8)
    tone[mentioned] = tone_of(score)
    return pl.Series(pa.array(tone, mask=~mentioned))


def tone_of(score: NDArray[np.float64]) -> NDArray[np.int8]:
    """Turn sentiment scores into positions in `TONES`."""
    return np.digitize(score, [-_NEUTRAL, _NEUTRAL]).astype(np.int8)


def sentiment(
    passages: pl.DataFrame, stars: NDArray[np.float64], lexicon: Lexicon
) -> NDArray[np.float64]:
    """Score passages by their general valence, their leaning in this audience and their stars.

    The stars weigh too little to overrule the words.
    """
    return np.asarray(
        passages["valence"].to_numpy() + lexicon.score(passages["terms"]) + _STARS_WEIGHT * stars
    )


def read_passages(reviews: pl.DataFrame, feature: Topic) -> pl.DataFrame:
    """For each review, `read_words` of the sentences that mention the feature, or else nulls."""
    lines = pl.col("title").fill_null("") + "\n" + pl.col("text").fill_null("")
    sentences = lines.str.replace_all(r"([.!?…]+\s|[。！？]+)", "$1\n").str.split("\n")
    passage = sentences.list.filter(feature.found_in(pl.element())).list.join("\n")
    numbered = reviews.with_row_index("row")
    # A pattern may reach across sentences, and then the whole review is the passage.
    found = numbered.filter(feature.found_in(WORDS)).select(
        "row", passage=pl.coalesce(passage.replace("", None), WORDS)
    )
    read = found.select("row").hstack(read_words(found["passage"], feature.tone_by))
    return (
        numbered.select("row").join(read, on="row", how="left", maintain_order="left").drop("row")
    )


def read_words(passages: pl.Series, inference: Inference | None = None) -> pl.DataFrame:
    """Each passage's `terms` and `valence`.

    Signs of a complaint lower the valence, since most complaints have no angry word. With an
    `inference`, the model's score is the valence, and no terms are left for the lexicon to score.
    """
    if inference:
        scored = pl.DataFrame({"valence": inference.score(passages)})
        return scored.select(terms=pl.lit([], pl.List(pl.UInt32)), valence="valence")
    text = pl.first()
    passages = passages.str.replace_all(f"(?i){_PRAISE_BY_DENIAL}", "great ")
    words = split_words(passages, WORD_OR_PAUSE)
    problem = PROBLEM_REPORTS.found_in(text).cast(pl.Float64)
    request = text.str.contains(f"(?i){_PLEA}").cast(pl.Float64)
    contrast = text.str.contains(f"(?i){_CONTRAST}").cast(pl.Float64)
    signs = passages.to_frame().select(problem + request + contrast / 2)
    complaints = signs.to_series().to_numpy() + denies(words).astype(np.float64)
    return pl.DataFrame(
        {"terms": terms(words), "valence": valence(words) - _COMPLAINT * complaints}
    )
