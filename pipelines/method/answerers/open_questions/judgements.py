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
    Ballots,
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
        r"\bto (?:(?:a|your|my) )?(?:friends?|others|family)(?: (?:or|and) (?:a )?(?:colleagues?|family|friends?))?",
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
_NO_JUDGEMENT = "Reviews show how people judge the app, and this question asks for something else."


@dataclass(frozen=True)
class _Claim:
    direction: int
    """1 where the top of the scale is good for the app, and −1 where it is bad."""
    quality: Quality | None


def judge(text: str, scale: OptionScale, codebook: Codebook, training: TrainingReviews) -> Ballots:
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
        subject = None  # The theme's pattern knows "expensive" and not "affordable", and would lose one side.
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
    points = len(training.scale)
    places = training.facts["rating"].to_numpy().astype(np.intp) - training.scale[0]
    family: FamilyName | None
    if claim.quality:
        sides = _sides_taken(claim.quality, subject, training)
        chosen, family = chosen & (sides != 0), None
        # The words give the side. Only stars at the same end of their scale make it a strong one.
        strong = places == np.where(sides > 0, points - 1, 0)
        places, points = 2 + sides * (1 + strong), 5
        reading = f"Each review {who} takes a side if it praises or faults the {claim.quality.name} in so many words"
        reading += (
            "" if by_tone else " (strongly if its stars are at that extreme; none is neutral)"
        )
    elif subject and by_tone:
        places, points = (
            tones(training, subject, codebook.lexicon).fill_null(0).to_numpy().astype(np.intp),
            len(TONES),
        )
        reading, family = (
            f"Each review {who} answers with the tone of the sentences that do",
            "feature_sentiment",
        )
    else:
        reading = (
            f"Each review {who} answers with its stars{' for the whole app' if subject else ''}"
        )
        family = (
            "theme_rating"
            if subject
            else "platform"
            if platforms and len(codebook.platforms) > 1
            else "rating"
        )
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
    about += sorted(claim.quality.asked_well | claim.quality.asked_badly) if claim.quality else []
    return Ballots(positions, votes, f"{reading}.", family, " ".join(about))


def _read_claim(words: list[str], scale: OptionScale) -> _Claim:
    judging = [word for word in words if word in SIGNS]
    signs, qualities = {SIGNS[word] for word in judging}, {QUALITY_OF.get(word) for word in judging}
    negations = sum(word in _NEGATIONS for word in words)
    sentence = " ".join(words)
    wish = re.search(
        r"\bwould (?:you |i )?(?:not )?(?:like|love|enjoy)\b|\b(?:is|are|feel)\b.* like\b", sentence
    )
    wish = wish or (
        None if "recommend" in words else re.search(r"\b(?:would|will)\b.* be\b", sentence)
    )
    impersonal = _VERBS & set(judging) and not {"you", "i"} & set(words)
    if (
        wish
        or impersonal
        or ("too" in words and 1 in signs)
        or not (judging or RATING & set(words) or scale.kind == "merit")
    ):
        raise UnanswerableError(_NO_JUDGEMENT)
    if (
        "likely" in words or "unlikely" in words or scale.kind == "likelihood"
    ) and "recommend" not in words:
        raise UnanswerableError("Reviews do not say how likely people are to do something.")
    if "ease-of-use" in {quality.theme for quality in qualities if quality} and re.search(
        r"\bto (?!use\b)", sentence
    ):
        raise UnanswerableError(
            "Reviews say whether the app is easy to use, and this asks about one task."
        )

    two_ways = UnanswerableError(
        "The question can be read in more than one way; ask one thing, without a negative."
    )
    if scale.kind == "merit":
        qualities |= {scale.quality} if scale.quality else set()
        if negations or len(qualities) > 1:
            raise two_ways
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
        raise two_ways
    return _Claim(signs.pop() * (-1) ** negations, qualities.pop())


def _sides_taken(
    quality: Quality, subject: Topic | None, training: TrainingReviews
) -> NDArray[np.intp]:
    """1 for a review that only praises the quality, −1 for one that only faults it, and otherwise 0."""

    def read(reviews: pl.DataFrame) -> pl.DataFrame:
        text = WORDS.str.to_lowercase()
        if subject:
            lines = (
                pl.col("title").fill_null("") + "\n" + pl.col("text").fill_null("")
            ).str.to_lowercase()
            clauses = lines.str.replace_all(r"[.!?;]|\bbut\b", "\n").str.split("\n")
            text = clauses.list.filter(subject.found_in(pl.element())).list.join("\n")
        said, denied = (
            [
                text.str.count_matches(_whole(f"{prefix}(?:{pole})"))
                for pole in (quality.praise, quality.blame)
            ]
            for prefix in ("", _DENIAL)
        )
        praises, faults = (
            (said[0] > denied[0]) | (denied[1] > 0),
            (said[1] > denied[1]) | (denied[0] > 0),
        )
        return reviews.select(side=praises.cast(pl.Int8) - faults.cast(pl.Int8))

    key = f"sides/1/{quality.praise}/{quality.blame}/{_DENIAL}/{subject.pattern if subject else ''}"
    return training.derived(key, read, "side").to_numpy().astype(np.intp)


def _whole(pattern: str) -> str:
    start = "" if pattern.startswith(_DENIAL) else r"\b"
    return rf"{start}{pattern}\b".replace(r"\b", r"(?-u:\b)")
