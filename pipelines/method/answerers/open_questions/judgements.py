"""Questions that ask for a judgement of the app or a part of it, on a scale or as yes or no."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.config.settings import FamilyName
from pipelines.method.answerers.open_questions.scales import OptionScale, without_scale
from pipelines.method.answerers.open_questions.subjects import PLATFORMS
from pipelines.method.answerers.open_questions.vocabulary import (
    QUALITY_OF,
    RATING,
    SIGNS,
    Quality,
    UnanswerableError,
    word_set,
    words_of,
)
from pipelines.method.answerers.open_questions.wording import (
    ReviewVotes,
    find_subject,
    mentioning,
    refers_to_app,
    wording,
)
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.sentiment import TONES, tones
from pipelines.method.labels.topics import Topic
from pipelines.reviews.selection import WORDS
from pipelines.reviews.training import TrainingReviews

_REWORDINGS = (
    (
        r"(?:(?:how (?:much|far|strongly)|to what extent) )?(?:do|would) you agree(?: or disagree)?"
        r"(?: with (?:this|the)(?: following)?(?: statement)?)?|agree or disagree|true or false",
        " ",
    ),
    (
        r"\bto (?:(?:a|your|my) )?(?:friends?|others|family)"
        r"(?: (?:or|and) (?:a )?(?:colleagues?|family|friends?))?",
        " ",
    ),
    (r"\bhow many stars\b", "stars"),
    (r"\bfeel about\b", "feel-about"),
    (r"\bthink (?:of|about)\b", "think-of"),
    (r"\bif your review mentions(?: the)?\b", "the"),
    (r"\bif you use the app on\b", "on"),
    (r"\bto (?:navigate|understand)\b", "to use"),
    (
        r"\b(?:good value(?: for money)?|worth the (?:money|price)|(?:fairly|reasonably) priced)\b",
        "affordable",
    ),
    (r"\b(exchange|interest|frame) rate\b", r"\1 rates"),
)
_NEGATIONS = word_set("not never")
_VERBS = word_set("like love enjoy dislike hate recommend")
_ONLY_OF_PRODUCTS = word_set("rate rating stars star satisfied satisfaction dissatisfied recommend")
_DENIAL = r"(?:\b(?:not|never|no longer|isnt|wasnt|hardly)|n['’]t) (?:[a-z]+ ){0,2}?"
_WISH_OR_LIKENESS = re.compile(
    r"\bwould (?:you |i )?(?:not )?(?:like|love|enjoy)\b|\b(?:is|are|feel)\b.* like\b"
)
_HYPOTHETICAL = re.compile(r"\b(?:would|will)\b.* be\b")
_AMBIGUOUS = "The question can be read in more than one way; ask one thing, without a negative."
_NO_JUDGEMENT = "Reviews show how people judge the app, and this question asks for something else."


@dataclass(frozen=True)
class _Claim:
    """The judgement that a question asks for."""

    direction: int
    """1 where the top of the scale is good for the app, and −1 where it is bad."""
    quality: Quality | None


def judge(
    text: str, scale: OptionScale, codebook: Codebook, training: TrainingReviews
) -> ReviewVotes:
    """Have each review answer by what it says of a quality, by its tone, or by its stars."""
    asked = without_scale(wording(text, training))
    for pattern, replacement in _REWORDINGS:
        asked = re.sub(pattern, replacement, asked)
    words = words_of(asked)
    claim = _read_claim(words, scale)
    by_tone = scale.has_only_sides
    subject = find_subject(
        words,
        {*SIGNS, *RATING, *_NEGATIONS, *PLATFORMS},
        text,
        codebook,
        rated=bool(({"satisfied", "satisfaction"} | RATING) & set(words)),
        feature_first=by_tone,
    )
    named_app = subject or refers_to_app(words)
    if subject and claim.quality and subject.name == claim.quality.theme:
        # The theme's pattern knows "expensive" but not "affordable", so it would lose one side.
        subject = None
    platforms = {PLATFORMS[word] for word in words if word in PLATFORMS}
    if len(platforms) > 1 or not (named_app or _ONLY_OF_PRODUCTS & set(words)):
        raise UnanswerableError(
            "The question does not say that it is about this app or one part of it."
        )
    if platforms and not named_app:
        raise UnanswerableError(
            "The question is about a platform, and the reviews are about an app."
        )

    chosen = mentioning(subject, codebook, training) if subject else np.ones(len(training), bool)
    who = f"that mentions {subject.label}" if subject else "of the app"
    for platform in platforms:
        chosen = chosen & (training.facts["platform"] == platform).fill_null(False).to_numpy()
        who += f" on {'iOS' if platform == 'ios' else 'Android'}"

    # Each review gets a place on a scale of `points`, which is then spread over the options.
    points = len(training.scale)
    places = training.facts["rating"].to_numpy().astype(np.intp) - training.scale[0]
    family: FamilyName | None
    if claim.quality:
        family = None
        sides = _sides_taken(claim.quality, subject, training)
        chosen = chosen & (sides != 0)
        # The words give the side. Only stars at the same end of their scale make it a strong one.
        strong = places == np.where(sides > 0, points - 1, 0)
        points = 5
        places = 2 + sides * np.where(strong, 2, 1)
        reading = (
            f"Each review {who} takes a side if it praises or faults the {claim.quality.name} "
            "in so many words"
        )
        if not by_tone:
            reading += " (strongly if its stars are at that extreme; none is neutral)"
    elif subject and by_tone:
        family = "feature_sentiment"
        points = len(TONES)
        places = tones(training, subject, codebook.lexicon).fill_null(0).to_numpy().astype(np.intp)
        reading = f"Each review {who} answers with the tone of the sentences that do"
    else:
        reading = f"Each review {who} answers with its stars"
        if subject:
            family = "theme_rating"
            reading += " for the whole app"
        elif platforms and len(codebook.platforms) > 1:
            family = "platform"
        else:
            family = "rating"
        if "recommend" in words:
            reading += ", which stand in for a recommendation"

    spread = scale.spread(points)[:: claim.direction]
    positions = np.flatnonzero(chosen)
    votes = spread[places[positions]]
    if ((votes > 0).sum(axis=1) > 1).any():
        reading += ", shared between neighbouring options where it fits no single one"
    if subject or claim.quality:
        reading += "; people who do not bring it up are not counted"
    about = [subject.label] if subject else []
    if claim.quality:
        about += sorted(claim.quality.asked_well | claim.quality.asked_badly)
    return ReviewVotes(positions, votes, f"{reading}.", family, " ".join(about))


def _read_claim(words: list[str], scale: OptionScale) -> _Claim:
    """Work out which judgement is asked for. Raises `UnanswerableError` unless it is clear."""
    _require_judgement(words, scale)
    judging = [word for word in words if word in SIGNS]
    signs = {SIGNS[word] for word in judging}
    qualities = {QUALITY_OF.get(word) for word in judging}
    negations = sum(word in _NEGATIONS for word in words)
    if scale.kind == "merit":
        if scale.quality:
            qualities.add(scale.quality)
        if negations or len(qualities) > 1:
            raise UnanswerableError(_AMBIGUOUS)
        return _Claim(1, qualities.pop() if qualities else None)
    if not judging:
        if scale.kind != "amount" or negations:
            raise UnanswerableError(_NO_JUDGEMENT)
        return _Claim(1, None)
    # "No" to "Don't you like it?" means either thing.
    asks_negatively = negations and (
        scale.kind != "truth" or words[0] in ("do", "does", "is", "are", "would", "will")
    )
    unlikely = "unlikely" in words and "likely" not in words and scale.kind != "likelihood"
    if len(signs) > 1 or len(qualities) > 1 or negations > 1 or asks_negatively or unlikely:
        raise UnanswerableError(_AMBIGUOUS)
    sign = signs.pop()
    return _Claim(-sign if negations else sign, qualities.pop())


def _require_judgement(words: list[str], scale: OptionScale) -> None:
    """Raise `UnanswerableError` unless the question asks for a judgement that reviews make."""
    sentence = " ".join(words)
    judging = {word for word in words if word in SIGNS}
    recommends = "recommend" in words
    wish_or_likeness = _WISH_OR_LIKENESS.search(sentence)
    hypothetical = not recommends and _HYPOTHETICAL.search(sentence)
    impersonal = _VERBS & judging and not {"you", "i"} & set(words)
    too_good = "too" in words and any(SIGNS[word] == 1 for word in judging)
    asks_to_judge = judging or RATING & set(words) or scale.kind == "merit"
    if wish_or_likeness or hypothetical or impersonal or too_good or not asks_to_judge:
        raise UnanswerableError(_NO_JUDGEMENT)
    asks_likelihood = "likely" in words or "unlikely" in words or scale.kind == "likelihood"
    if asks_likelihood and not recommends:
        raise UnanswerableError("Reviews do not say how likely people are to do something.")
    themes = {QUALITY_OF[word].theme for word in judging if word in QUALITY_OF}
    if "ease-of-use" in themes and re.search(r"\bto (?!use\b)", sentence):
        raise UnanswerableError(
            "Reviews say whether the app is easy to use, and this asks about one task."
        )


def _sides_taken(
    quality: Quality, subject: Topic | None, training: TrainingReviews
) -> NDArray[np.intp]:
    """For each review: 1 if it only praises the quality, −1 if it only faults it, and else 0."""

    def read(reviews: pl.DataFrame) -> pl.DataFrame:
        text = WORDS.str.to_lowercase()
        if subject:
            lines = pl.col("title").fill_null("") + "\n" + pl.col("text").fill_null("")
            clauses = (
                lines.str.to_lowercase().str.replace_all(r"[.!?;]|\bbut\b", "\n").str.split("\n")
            )
            text = clauses.list.filter(subject.found_in(pl.element())).list.join("\n")

        def count(pattern: str) -> pl.Expr:
            # ASCII word boundaries keep the regex engine on its fast path.
            return text.str.count_matches(pattern.replace(r"\b", r"(?-u:\b)"))

        praise = count(rf"\b(?:{quality.praise})\b")
        blame = count(rf"\b(?:{quality.blame})\b")
        denied_praise = count(rf"{_DENIAL}(?:{quality.praise})\b")
        denied_blame = count(rf"{_DENIAL}(?:{quality.blame})\b")
        praises = (praise > denied_praise) | (denied_blame > 0)
        faults = (blame > denied_blame) | (denied_praise > 0)
        return reviews.select(side=praises.cast(pl.Int8) - faults.cast(pl.Int8))

    key = f"sides/1/{quality.praise}/{quality.blame}/{_DENIAL}/{subject.pattern if subject else ''}"
    return training.derived(key, read, "side").to_numpy().astype(np.intp)
