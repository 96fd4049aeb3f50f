"""Questions that reviews answer by what they mention: whether a topic comes up, or which does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.config.settings import MIN_ANSWERS
from pipelines.method.answerers.open_questions.coverage import HOW_TO_FIX, fault_in_counting
from pipelines.method.answerers.open_questions.scales import OptionScale
from pipelines.method.answerers.open_questions.subjects import finds, known_topic, topic_for
from pipelines.method.answerers.open_questions.vocabulary import (
    APP,
    FILLER,
    SIGNS,
    UnanswerableError,
    is_no_answer,
    word_set,
    words_of,
)
from pipelines.method.answerers.open_questions.wording import (
    ReviewVotes,
    find_subject,
    least_mentions,
    mentioning,
    refers_to_app,
    wording,
)
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.sentiment import polarity
from pipelines.method.labels.topics import Topic, mentions
from pipelines.method.questions.family import OpenQuestion
from pipelines.reviews.training import TrainingReviews

_WOULD_MENTION = re.compile(
    r"(?:(?:which|what)(?: of (?:these|the following))?(?: topics)? )?"
    r"(?:would|does|will|did) your review (?:mention|talk about)\b(.+)"
)
_COMPLAINT = re.compile(
    r"\b(?:like (?:the )?least|least favou?rite|not like|problems?|issues?|complain\w*|dislike"
    r"|hate|worst|annoy\w*|frustrat\w*|bothers?|improve\w*|fix(?:ed)?|pain points?|weakness)\b"
    r"|\w*(?:불만|불편|문제|개선|싫|단점|아쉬)\w*"
)
_PRAISE = re.compile(
    r"\b(?:like|love|enjoy|best|favou?rite|value|appreciate|strength)\b"
    r"|(?:마음|맘)에 드\w*|\b(?:좋|만족|장점)\w*"
)
_SALIENCE = re.compile(
    r"\b(?:mentions?|mentioned|(?:talk|write|care) about|comes? up|matters?|important)\b"
    r"|(?:언급|중요)\w*"
)
_CHOOSING = word_set(
    "which these those one just most more biggest main top single greatest thing part aspect area "
    "topic first we should needs need review reviews often have if bigger"
)
_CHOOSING_IN_KOREAN = re.compile(
    r"가장|제일|큰|더|이|중|중에서?|다음"
    r"|(?:무엇|뭔|뭐|어떤|어느|앱|어플|서비스|리뷰|필요|부분|기능|사항)\w*"
    r"|[점것][은이을]?|(?:사용|이용)(?:하\w*|할|시)?|때"
)
_MODIFIERS = word_set("many high frequent constant problems problem issues issue") | set(SIGNS)
_AROUND_A_NAME = word_set(
    "a an the this its our your my app too very so overall general feature features"
)
"""Filler that can be dropped around a name. Other filler matters: "feel better" is not "better"."""
_LEAST_MENTIONS = 5
_LEAST_SHARE = 0.001


@dataclass(frozen=True)
class _Named:
    """A topic, and the words of an option that name it."""

    words: list[str]
    topic: Topic


def prevalence(
    text: str, scale: OptionScale, codebook: Codebook, training: TrainingReviews
) -> ReviewVotes | None:
    """The answer to "Would your review mention …?"; None for any other question."""
    asked = _WOULD_MENTION.fullmatch(wording(text, training))
    if not asked or scale.kind != "truth" or len(scale.steps) != 2:
        return None
    topics = _topics(asked[1], codebook, training, asked[1].strip(" ?"))
    found = np.any([mentions(training, topic).to_numpy() for topic in topics], axis=0)
    if found.sum() < MIN_ANSWERS:
        raise UnanswerableError(
            f"Only {found.sum()} reviews mention {_listed(topics)} in those words; "
            f"the rest may use others. {HOW_TO_FIX}"
        )
    positions = np.flatnonzero(training.facts["has_text"].to_numpy())
    reading = (
        f"Each review with text answers yes if it mentions {_listed(topics)}, and otherwise no."
    )
    reading += _literal_search_note(topics)
    votes = scale.spread(2)[found[positions].astype(np.intp)]
    return ReviewVotes(positions, votes, reading, "theme_prevalence", _listed(topics))


def choose(question: OpenQuestion, codebook: Codebook, training: TrainingReviews) -> ReviewVotes:
    """Answer a question whose options are topics. Each review votes for those that it mentions."""
    options = sorted(option for option in question.options if not is_no_answer(option))
    named = {option: wording(option, training) for option in options}
    asked = wording(question.text, training)
    for name in sorted(named.values(), key=len, reverse=True):
        asked = re.sub(rf"(?<!\w){re.escape(name)}(?:[과와]|이?나)?(?!\w)", " ", asked)
    side, asked = _side(asked)
    if len(options) < 2 or len(set(question.options)) < len(question.options):
        raise UnanswerableError("Reviews can only choose between two or more different topics.")
    words = words_of(asked)
    understood = _CHOOSING | {word for word in words if _CHOOSING_IN_KOREAN.fullmatch(word)}
    subject = find_subject(words, understood, question.text, codebook)

    topics = {option: _topics(name, codebook, training, option) for option, name in named.items()}
    everything = [topic for option in options for topic in topics[option]]
    in_codebook = (*codebook.themes, *codebook.features)
    any_known = any(topic.source != "discovered" or topic in in_codebook for topic in everything)
    if not (subject or refers_to_app(words) or any_known):
        raise UnanswerableError(
            "Neither the question nor its options name the app or a topic of its reviews."
        )
    patterns = [{topic.pattern for topic in topics[option]} for option in options]
    if len(set().union(*patterns)) < sum(map(len, patterns)):
        raise UnanswerableError(
            "Two of the options are the same topic in reviews, so they cannot be told apart."
        )
    found = {option: _option_mentions(option, topics[option], training) for option in options}

    nobody = np.zeros(len(training), bool)
    marks = np.column_stack([found.get(option, nobody) for option in question.options])
    chosen = marks.sum(axis=1) == 1 if len(options) == 2 else marks.any(axis=1)
    if side:
        chosen &= np.sign(polarity(training.facts["rating"].to_numpy(), training.scale)) == side
    if subject:
        chosen &= mentioning(subject, codebook, training)
    positions = np.flatnonzero(chosen)
    who = {-1: "low-rated review", 0: "review", 1: "high-rated review"}[side]
    if subject:
        who += f" about {subject.label}"
    how = "any of the options shares a vote among those"
    if len(options) == 2:
        how = "just one of the two votes for it"
    rest = ""
    if len(options) < len(question.options):
        rest = "; no review can choose the remaining options"
    reading = f"Each {who} that mentions {how}, so this counts mentions and not choices{rest}."
    reading += _literal_search_note(everything)
    votes = marks[positions] / marks[positions].sum(axis=1, keepdims=True)
    return ReviewVotes(
        positions, votes, reading, "pairwise" if len(options) == 2 else None, _listed(everything)
    )


def _side(asked: str) -> tuple[int, str]:
    """Whether complaints (−1), praise (1) or any mention (0) is asked for, and the other words."""
    is_wish = re.search(r"\bwould (?:you )?(?:most )?(?:like|love)", asked)
    for side, cue in ((-1, _COMPLAINT), (1, _PRAISE), (0, _SALIENCE)):
        if cue is _PRAISE and is_wish:
            continue
        if cue.search(asked):
            return side, _SALIENCE.sub(" ", cue.sub(" ", asked))
    raise UnanswerableError(
        "The options are not a scale that reviews can be placed on, "
        "and the question does not ask what people praise, complain of or mention."
    )


def _topics(name: str, codebook: Codebook, training: TrainingReviews, as_given: str) -> list[Topic]:
    """The topics that an option such as "bugs and crashes" or "too many ads" names.

    Raises `UnanswerableError` unless all of them can be counted fairly.
    """

    def refusal(fault: str) -> UnanswerableError:
        return UnanswerableError(
            f"“{as_given}” cannot be looked for properly: {fault}. {HOW_TO_FIX}"
        )

    pieces = [words_of(piece) for piece in re.split(r",|/|&|\band\b|\bor\b", name)]
    parts = [words for words in pieces if words]
    recognised = [_named_topic(part, codebook) for part in parts]
    named = [each for each in recognised if each]
    if not named or len(named) < len(parts):
        raise refusal("it is not the name of a topic, and reviews would say it in other words")
    # In "bugs and glitches", the pattern for bugs already finds the glitches.
    with_patterns = [each.topic for each in named if each.topic.source != "discovered"]
    needed = [
        each
        for each in named
        if each.topic in with_patterns
        or not any(finds(topic, " ".join(each.words)) for topic in with_patterns)
    ]
    for each in needed:
        fault = fault_in_counting(each.words, each.topic, codebook, training)
        if fault:
            raise refusal(fault if len(named) == 1 else f"as for “{' '.join(each.words)}”, {fault}")
    return [each.topic for each in needed]


def _named_topic(part: Sequence[str], codebook: Codebook) -> _Named | None:
    """The topic that one part of an option names.

    A clause, such as "it is slow", can name only a built-in or configured topic.
    """
    words = [word for word in part if word not in FILLER | APP]
    if not known_topic(words, codebook):
        words = [word for word in words if word not in _MODIFIERS] or words
    topic = topic_for(words, codebook)
    is_clause = bool(set(part) & (FILLER | APP) - _AROUND_A_NAME)
    only_judges = all(word in _MODIFIERS for word in words)
    if not topic or (topic.source == "discovered" and (is_clause or only_judges)):
        return None
    return _Named(words, topic)


def _option_mentions(
    option: str, topics: Sequence[Topic], training: TrainingReviews
) -> NDArray[np.bool_]:
    """Which reviews mention an option. A rare one is refused, as it may go by other words."""
    found = np.any([mentions(training, topic).to_numpy() for topic in topics], axis=0)
    needed = max(_LEAST_MENTIONS, least_mentions(_LEAST_SHARE, training))
    if found.sum() < needed:
        raise UnanswerableError(
            f"Reviews hardly speak of “{option}” in those words: {found.sum():,} do, "
            f"and each option needs {needed:,}. {HOW_TO_FIX}"
        )
    return np.asarray(found)


def _literal_search_note(topics: Sequence[Topic]) -> str:
    literal = [topic for topic in topics if topic.source == "discovered"]
    if not literal:
        return ""
    return f" Reviews that speak of {_listed(literal)} in other words are not counted."


def _listed(topics: Sequence[Topic]) -> str:
    return " or ".join(topic.label for topic in topics)
