"""A question about how good something is: reviews vote with their words, or with their rating."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.config.settings import FamilyName
from pipelines.method.answerers.open_questions.reading import Opinion, UnanswerableError
from pipelines.method.answerers.open_questions.scales import OptionScale
from pipelines.method.answerers.open_questions.search import Match, ReviewSearch, pattern_for
from pipelines.method.answerers.open_questions.votes import NewTopic, OpenEvidence, on_platform
from pipelines.method.answerers.open_questions.word_lists import Quality
from pipelines.method.labels.sentiment import Lexicon, polarity, read_passages, sentiment, tone_of
from pipelines.method.labels.topics import Topic

_MOST_SUBJECT_WORDS = 4
_NEGATION = r"(?:\b(?:not|no|never|hardly|cannot|without)|n't) (?:[a-z']+ ){0,2}"
_SENTENCE_END = r"[.!?\n]+"


def count_opinion(
    opinion: Opinion, scale: OptionScale, search: ReviewSearch, lexicon: Lexicon
) -> OpenEvidence:
    """Pick what the reviews vote with, from the kind of judgement and how fine the scale is."""
    if len(opinion.subject.split()) > _MOST_SUBJECT_WORDS:
        raise UnanswerableError(f"“{opinion.subject}” is too long a subject to look for.")
    if scale.follows_claim and not opinion.claim and not scale.is_numeric:
        raise UnanswerableError("It is not clear whether a yes would be praise or a complaint.")
    subject = search.find(opinion.subject) if opinion.subject else None
    pool = on_platform(search.training, opinion.platform)
    positions = np.flatnonzero(pool & subject.found if subject else pool)
    reviews = f"{opinion.platform} review" if opinion.platform else "review"
    if opinion.quality:
        return _by_words(opinion, opinion.quality, scale, search, subject, positions, reviews)
    if subject and scale.has_only_sides:
        tones = _tones(subject, positions, search, lexicon)
        rule = f"Each {reviews} that mentions {subject.description} votes with its tone about that."
        return _by_side(opinion, scale, positions, tones, rule, subject)
    return _by_rating(opinion, scale, search, subject, positions, reviews)


def count_mentions(subject: str, scale: OptionScale, search: ReviewSearch) -> OpenEvidence:
    """Whether a review brings the subject up: every one with text says yes or no."""
    if not (subject and scale.follows_claim and len(scale.steps) == 2):
        raise UnanswerableError("Whether reviews mention something can only be a yes or a no.")
    match = search.find(subject)
    positions = np.flatnonzero((search.texts != "").to_numpy())
    votes = scale.spread(2)[match.found[positions].astype(np.intp)]
    reading = f"Each review with text votes on whether it mentions {match.description}."
    return OpenEvidence(positions, votes, reading, "theme_prevalence", match)


def _by_rating(
    opinion: Opinion,
    scale: OptionScale,
    search: ReviewSearch,
    subject: Match | None,
    positions: NDArray[np.intp],
    reviews: str,
) -> OpenEvidence:
    training = search.training
    spread = _spread(opinion, scale, len(training.scale))
    stars = training.facts["rating"].to_numpy()[positions] - training.scale[0]
    family: FamilyName = "platform" if opinion.platform else "rating"
    new_topic = None
    if subject:
        family, reviews = "theme_rating", f"{reviews} that mentions {subject.description}"
        if not opinion.platform:
            new_topic = NewTopic(_as_topic(opinion.subject, subject), spread)
    reading = f"Each {reviews} votes with its rating of the whole."
    return OpenEvidence(positions, spread[stars], reading, family, subject, new_topic=new_topic)


def _by_words(
    opinion: Opinion,
    quality: Quality,
    scale: OptionScale,
    search: ReviewSearch,
    subject: Match | None,
    positions: NDArray[np.intp],
    reviews: str,
) -> OpenEvidence:
    """Reviews vote only if they affirm or deny the quality, in a sentence about the subject."""
    if not scale.has_only_sides:
        raise UnanswerableError(
            f"Reviews speak for or against the {quality.name} of a thing, but not on a scale."
        )
    good, bad = (f"(?:{pattern_for(words.split())})" for words in (quality.good, quality.bad))
    sentences = pl.first().str.replace_all(_SENTENCE_END, "\n").str.split("\n")
    if subject:
        sentences = sentences.list.filter(pl.element().str.contains(subject.pattern))
    passages = search.texts.gather(positions).to_frame().select(sentences.list.join("\n"))

    def affirmed(pattern: str) -> pl.Expr:
        """How often the pattern is used, less twice how often it is denied."""
        denials = pl.first().str.count_matches(_NEGATION + pattern).cast(pl.Int64)
        return pl.first().str.count_matches(pattern).cast(pl.Int64) - 2 * denials

    balance = passages.select(affirmed(good) - affirmed(bad)).to_series().to_numpy()
    about = f", in a sentence that mentions {subject.description}" if subject else ""
    examples = " or ".join(f"“{words.split()[0]}”" for words in (quality.good, quality.bad))
    rule = f"Each {reviews} votes by what it says of {quality.name}, such as {examples}{about}."
    spoken = Match(search.matches(f"{good}|{bad}"), f"{good}|{bad}", quality.name)
    has_side = balance != 0
    return _by_side(
        opinion, scale, positions[has_side], np.sign(balance[has_side]), rule, subject or spoken
    )


def _by_side(
    opinion: Opinion,
    scale: OptionScale,
    positions: NDArray[np.intp],
    sides: NDArray[np.int64],
    rule: str,
    subject: Match,
) -> OpenEvidence:
    """Votes from each review's side, −1, 0 or 1. A neutral one votes only if an option is."""
    if 0 in scale.steps:
        votes = _spread(opinion, scale, 3)[sides + 1]
    else:
        positions, sides = positions[sides != 0], sides[sides != 0]
        votes = _spread(opinion, scale, 2)[(sides > 0).astype(np.intp)]
    return OpenEvidence(positions, votes, rule, "feature_sentiment", subject)


def _spread(opinion: Opinion, scale: OptionScale, points: int) -> NDArray[np.float64]:
    """Points from bad to good × options. A yes to "Is it bad?" is at the bad end."""
    spread = scale.spread(points)
    return spread[::-1] if scale.follows_claim and opinion.claim < 0 else spread


def _tones(
    subject: Match, positions: NDArray[np.intp], search: ReviewSearch, lexicon: Lexicon
) -> NDArray[np.int64]:
    """The tone of each review's sentences about the subject: −1, 0 or 1."""
    if not len(positions):
        return np.zeros(0, np.int64)
    texts = search.texts.gather(positions).to_frame("text").with_columns(title=pl.lit(""))
    passages = read_passages(texts, _as_topic("", subject))
    # A theme's lookalikes match no pattern, so they have no passage to judge.
    has_passage = passages["valence"].is_not_null().to_numpy()
    ratings = search.training.facts["rating"].to_numpy()[positions[has_passage]]
    scores = sentiment(passages.drop_nulls(), polarity(ratings, search.training.scale), lexicon)
    tones = np.zeros(len(positions), np.int64)
    tones[has_passage] = tone_of(scores) - 1
    return tones


def _as_topic(name: str, match: Match) -> Topic:
    return Topic(name=name, label=name, pattern=match.pattern, source="configured")
