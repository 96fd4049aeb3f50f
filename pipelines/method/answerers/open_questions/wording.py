"""Accounting for every word of a question.

A word that is not understood could change the meaning, so it makes the question unanswerable.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.config.settings import FamilyName
from pipelines.method.answerers.open_questions.coverage import HOW_TO_FIX, fault_in_selecting
from pipelines.method.answerers.open_questions.subjects import (
    known_topic,
    topic_for,
    without_particle,
)
from pipelines.method.answerers.open_questions.vocabulary import (
    APP,
    FILLER,
    UnanswerableError,
    plain,
    word_set,
    words_of,
)
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.topics import Topic, mentions
from pipelines.reviews.training import TrainingReviews

_DEFINITE = word_set("the its our this")
_PERSONAL = word_set("your my")
_TRANSPARENT = word_set("app level quality of overall general")
_LEAST_SHARE = 0.002
"""In a large corpus, any word at all turns up in thirty reviews."""


@dataclass(frozen=True)
class ReviewVotes:
    """How reviews answer a question. The fields are as in `OpenEvidence`, but oldest first."""

    positions: NDArray[np.intp]
    votes: NDArray[np.float64]
    reading: str
    family: FamilyName | None
    about: str = ""
    """The words by which to rank the reviews for relevance."""


def wording(text: str, training: TrainingReviews) -> str:
    """The `plain` text, with the app's own name as "the app", and "the app's" as "its"."""
    text = plain(text)
    name = "[ -]?".join(re.split(r"[\W_]+", training.app))
    if name != "app":
        text = re.sub(rf"(?<![\w-])(?:the )?{name}(?: app)?(?![a-z0-9-])", "the app", text)
    text = re.sub(r"\b(?:the|this|our) app's\b", "its", text)
    return re.sub(r"\bcustomer service\b", "customer support", text)


def refers_to_app(words: Collection[str]) -> bool:
    return any(word in APP or re.match("앱|어플|서비스", word) for word in words)


def find_subject(
    words: list[str],
    understood: Collection[str],
    original: str,
    codebook: Codebook,
    *,
    rated: bool = False,
    feature_first: bool = False,
) -> Topic | None:
    """The part of the app that is named by the words that are not `understood`, or None."""
    left = [
        at for at, word in enumerate(words) if word not in understood and word not in FILLER | APP
    ]
    if not left:
        return None
    named = [without_particle(words[at]) for at in left]
    phrase = " ".join(words[left[0] : left[-1] + 1])
    unclear = UnanswerableError(
        f"Reviews do not answer this: “{phrase}” is not clearly a part of the app."
    )
    together = all(
        words[at] in ("of", "and", "or") for at in range(left[0], left[-1]) if at not in left
    )
    if not together:
        raise unclear
    known = known_topic(named, codebook, feature_first=feature_first)
    if known and known.source != "discovered":
        return known
    # "The music" is part of the app. "Music", "your sleep" and "Spotify" are not.
    before = next((word for word in reversed(words[: left[0]]) if word not in _TRANSPARENT), "")
    proper = any(
        re.search(rf"(?<=\w )\b{re.escape(word.capitalize())}", original) for word in named
    )
    if known and before not in _PERSONAL and (before in _DEFINITE or rated or not phrase.isascii()):
        return known
    topic = topic_for(named, codebook)
    names_a_setting = left[0] > 1 and words[left[0] - 2] in ("in", "on", "for")
    names_several = {"and", "or"} & set(words_of(phrase))
    if not topic or before not in _DEFINITE or proper or names_a_setting or names_several:
        raise unclear
    return topic


def mentioning(subject: Topic, codebook: Codebook, training: TrainingReviews) -> NDArray[np.bool_]:
    """Which reviews mention a subject. An unknown subject is refused unless its name is usual."""
    found = mentions(training, subject).to_numpy()
    needed = least_mentions(_LEAST_SHARE, training)
    known = subject.source != "discovered" or subject in (*codebook.themes, *codebook.features)
    if known:
        return np.asarray(found)
    if found.sum() < needed:
        raise UnanswerableError(
            f"Reviews mention {subject.label} too seldom to rule out chance: "
            f"{found.sum():,} do, of {needed:,} needed. {HOW_TO_FIX}"
        )
    fault = fault_in_selecting(words_of(subject.label), found, training)
    if fault:
        raise UnanswerableError(
            f"{subject.label} cannot be looked for properly: {fault}. {HOW_TO_FIX}"
        )
    return np.asarray(found)


def least_mentions(share: float, training: TrainingReviews) -> int:
    return int(np.ceil(share * training.facts["has_text"].to_numpy().sum()))
