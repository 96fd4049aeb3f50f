"""What a question asks, from a few kinds of word in it. Other words are its subject, or unused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pipelines.method.answerers.open_questions import word_lists
from pipelines.method.answerers.open_questions.word_kinds import (
    asks_about_mentions,
    is_general,
    is_negated,
    plain,
    quality_of,
    sign_of,
    valence_sign,
    words_of,
)
from pipelines.method.answerers.open_questions.word_lists import Quality
from pipelines.method.text.words import STOP_WORDS, stem

Reviewers = Literal["dissatisfied", "satisfied", "requesting", "all"]

_NUMBERS = ("zero", "one", "two", "three", "four", "five")
_NUMBER = rf"\d|{'|'.join(_NUMBERS)}"
_STARS = re.compile(rf"\b({_NUMBER})(?:-? ?(?:-|–|/|to|and|or) ?({_NUMBER}))?[ -]?(?:stars?\b|★)")
_EXCEPT = re.compile(r"\b(?:(?:apart|aside) from|other than|besides|except|excluding)\b([^,?]*)")
_KIND_OF_PERSON = re.compile(r"\b([\w-]+) (?:user|customer|member|subscriber|reviewer|client)s\b")
_LIKED_LEAST = re.compile(
    r"least (?:like|lov|favou?r|popular|happy|satisf)|(?:like|love|enjoy) .*least"
)
_SUBJECT = re.compile(r"\b(?:about|with|regarding|during|when|facing|(?:in|of|on) the)\b(.*)")
_PURPOSE = re.compile(
    r"\bget out of\b|\bcome\b.*\b(?:for|to do)\b|"
    r"\buse\b.*\bfor\b|^why\b.*\b(?:use|download|install|join|come back|switch to|sign up)\b"
)
_CUES = frozenset.union(
    word_lists.PRAISED,
    word_lists.COMPLAINED_OF,
    word_lists.REQUESTED,
    word_lists.MENTIONED,
    word_lists.OPINION,
)
_PLATFORMS = {"android": "android", "ios": "ios", "iphone": "ios", "ipad": "ios"}
_HYPOTHETICAL = "It asks what will or would happen, and reviews tell only what has."
_NEVER_ANSWERABLE = {
    r"\b(?:will|next year)\b": _HYPOTHETICAL,
    r"\b(?:in|during|since|before|after) (?:19|20)\d\d\b": (
        "It names a period. Leave that out, and give its last day as the as-of date."
    ),
    r"\b(?:getting|got|become|becoming) (?:any )?(?:better|worse|more|less)\b|\bover time\b"
    r"|^(?:has|have|is|are)\b.*\b(?:improv|chang|declin)(?:ed|ing)\b": (
        "It asks about a change. Ask how things are, and read the trend beside the answer."
    ),
}
"""Patterns for any question, and why it is not answered."""
_UNANSWERABLE = {
    **_NEVER_ANSWERABLE,
    r"\b(?:if|suppose|imagine)\b|^should\b"
    r"|\bwould\b(?!.*\b(?:rate|recommend|say|describe|mention|talk)\b)": _HYPOTHETICAL,
    r"\bhow (?:old|often|many|long|frequently)\b(?!.*\bmention)|^(?:did|have) you\b"
    r"|\b(?:happy|sad|anxious|lonely|stressed) are you\W*$": (
        "It asks for a fact about each person, which few reviews state."
    ),
    r"\b(?:better|worse|more \w+|less \w+|\w{3,}er) than\b|\bcompared?\b": (
        "It compares two things, and a review judges only one."
    ),
    r"^(?:do|does|is|are|was|were)n't\b": "A yes to a negative question could mean either.",
}
"""The same for a question whose answers are a scale."""


class UnanswerableError(Exception):
    """Reviews cannot answer the question. The message is a sentence that says why."""


@dataclass(frozen=True)
class Opinion:
    """A question about how good something is."""

    subject: str
    """Empty for the app as a whole."""
    claim: int
    """1 if a yes means that it is good, −1 if that it is bad, and 0 if no yes is possible."""
    quality: Quality | None
    platform: str | None


@dataclass(frozen=True)
class Choice:
    """A question about which topic comes up most among some of the reviews."""

    reviewers: Reviewers
    stars: range | None
    subject: str
    excluded: str
    """The subject of the reviews that are left out, as in "apart from price"."""
    platform: str | None
    unused: list[str]
    """The words of substance that play no part in the count."""


def _refuse_any(patterns: dict[str, str], text: str) -> None:
    for pattern, reason in patterns.items():
        if re.search(pattern, plain(text)):
            raise UnanswerableError(reason)


def read_opinion(text: str, options: Sequence[str], app: str) -> Opinion:
    """Read a question whose options are a scale. Raises unless it, or they, judge something."""
    _refuse_any(_UNANSWERABLE, text)
    text = re.sub(r"\b(\w+)-free\b|\bfree (?:of|from) ", r"not \1", plain(text))
    words = _without_app(words_of(re.sub(r"\bto (?:a |their |your )?friends?\b", "", text)), app)
    option_words = words_of(" ".join(options))
    quality = quality_of(words) or quality_of(option_words)
    words = _join_phrases(words, quality)
    # A first-person statement has many words that only happen to be pleasant or unpleasant.
    judge = sign_of if "i" in words or any(map(sign_of, words)) else valence_sign
    judgements = [word for word in words if judge(word)]
    has_opinion_word = any(stem(word) in word_lists.OPINION for word in words)
    if not (judgements or has_opinion_word or any(map(sign_of, option_words))):
        raise UnanswerableError(_no_judgement(words))
    signs = {judge(word) for word in judgements}
    claim = signs.pop() * (-1 if is_negated(text) else 1) if len(signs) == 1 else 0

    ignored = word_lists.OPINION | word_lists.stems(quality.implied if quality else "")
    subject = _substance([word for word in words if word not in judgements], ignored)
    if not subject:  # "Is it safe?" is about safety, and "Is it good?" about everything.
        subject = [word for word in judgements if not sign_of(word)]
    _require_about_the_product(subject, words)
    return Opinion(_as_written(subject, words), claim, quality, _platform(words))


def read_choice(text: str, options: Sequence[str], app: str) -> Choice:
    """Read a question whose options are topics. Raises unless it asks what reviews bring up."""
    if 2 * sum(bool(re.search(r"\b\d+k?\b", option)) for option in options) > len(options):
        raise UnanswerableError("Its options are amounts, which few reviews state.")
    _refuse_any(_NEVER_ANSWERABLE, text)
    excluded = _EXCEPT.search(plain(text))
    question = _EXCEPT.sub(" ", plain(text))
    if re.search(r"\b(?:least|rarest|fewest)\b", question) and not _LIKED_LEAST.search(question):
        raise UnanswerableError("It asks for the rarest. Ask for the commonest, and read the last.")
    stars = _STARS.search(question)
    about = _SUBJECT.search(question)
    words = _without_app(words_of(_STARS.sub(" ", question)), app)
    after = _without_app(words_of(about[1]), app) if about else []
    subject = _substance(after, (_CUES - word_lists.stems("cancel delete")) | word_lists.TIMES)
    asking = [word for word in words if word not in subject]
    reviewers = "all" if stars else _reviewers(question, asking, options)
    unused = _unused(question, asking, options)
    if unused and re.search(r"\byour?\b", question):
        # "Your favourite cuisine" is about the person, and not about what they review.
        raise UnanswerableError(f"It asks each person about “{' '.join(unused)}”, which few state.")
    return Choice(
        reviewers,
        _ratings_in(stars) if stars else None,
        _as_written(subject, after),
        excluded[1].strip() if excluded else "",
        _platform(words),
        unused,
    )


def _unused(question: str, words: Sequence[str], options: Sequence[str]) -> list[str]:
    """The words that would narrow the question, had they been understood."""
    understood = _CUES | word_lists.stems(" ".join(words_of(" ".join(options))))
    kinds_of_people = [
        word
        for word in _KIND_OF_PERSON.findall(question)
        if word in words and word not in STOP_WORDS and word not in _PLATFORMS
    ]
    return [
        word
        for word in dict.fromkeys([*kinds_of_people, *_substance(words, understood)])
        if stem(word) not in understood
        and not valence_sign(word)
        and not re.search("(?:er|or|ist)s$|[^a-z]", word)  # "Travellers" are just people.
    ]


def _ratings_in(stars: re.Match[str]) -> range:
    ends = [int(end) if end.isdecimal() else _NUMBERS.index(end) for end in stars.groups() if end]
    return range(min(ends), max(ends) + 1)


def _reviewers(question: str, words: Sequence[str], options: Sequence[str]) -> Reviewers:
    """Whose reviews bear on a choice, by the question's words or else by those of the options."""
    roots = {stem(word) for word in words}
    signs = {1 for _ in roots & word_lists.PRAISED} | {-1 for _ in roots & word_lists.COMPLAINED_OF}
    if re.search(r"\bneeds?\b.*\b(?:work|attention)\b", question):
        signs.add(-1)
    is_request = roots & word_lists.REQUESTED or re.search(r"\bask\w* for|\bwould like", question)
    if is_request and -1 not in signs:
        return "requesting"
    if re.search(r"\bwould\b(?!.*\b(?:mention|talk|say)\b)|\bif\b", question) and -1 not in signs:
        raise UnanswerableError(_HYPOTHETICAL)
    if not signs and roots & word_lists.PERSONAL:
        raise UnanswerableError(_no_judgement(words))
    signs = signs or {valence_sign(word) for word in words} - {0}
    if len(signs) > 1:
        raise UnanswerableError("It asks about both praise and complaints, and a rating is one.")
    if signs:
        is_flipped = is_negated(question) or bool(re.search(r"\bstops?\b", question))
        return "satisfied" if (signs == {1}) != is_flipped else "dissatisfied"
    if _PURPOSE.search(question):
        return "dissatisfied" if is_negated(question) or "stop" in roots else "satisfied"
    if asks_about_mentions(question):
        return "all"
    option_signs = [sum(map(valence_sign, words_of(option))) for option in options]
    if options and 2 * sum(sign < 0 for sign in option_signs) >= len(options):
        return "dissatisfied"
    if roots & (word_lists.MENTIONED | word_lists.OPINION):
        return "all"
    raise UnanswerableError(_no_judgement(words))


def _require_about_the_product(subject: Sequence[str], words: Sequence[str]) -> None:
    """Refuse "your sleep", which is the person's, and "the Headspace app", which is another's."""
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in subject and before == "your" and stem(word) not in word_lists.BOUGHT:
            raise UnanswerableError(f"It asks each person about their {word}, which few state.")
        if word in subject and after == "app" and word not in ("mobile", "phone", "web", "watch"):
            raise UnanswerableError(f"These reviews are not known to be of the {word} app.")


def _no_judgement(words: Sequence[str]) -> str:
    if not any(word in STOP_WORDS and len(word) > 2 for word in words):
        return "It was not understood as a question in English."
    if {stem(word) for word in words} & word_lists.PERSONAL:
        return "It asks for a fact about each person, which few reviews state."
    return (
        "Reviews tell what people like, dislike and ask for, and this was read as a question "
        "about something else, such as what they have or do."
    )


def _join_phrases(words: Sequence[str], quality: Quality | None) -> list[str]:
    """The words, with a quality's phrases as one word each: "on time" becomes "on_time"."""
    text = f" {' '.join(words)} "
    for phrase in f"{quality.good} {quality.bad}".split() if quality else []:
        text = text.replace(f" {phrase.replace('_', ' ')} ", f" {phrase} ")
    return text.split()


def _without_app(words: Sequence[str], app: str) -> list[str]:
    return [word for word in words if word not in words_of(app)]


def _substance(words: Sequence[str], ignored: frozenset[str]) -> list[str]:
    """The words that name something. A general word stays in a name such as "customer service"."""
    names = [word for word in words if not is_general(word) and stem(word) not in ignored]
    if "customer service" in " ".join(words):
        names += ["customer", "service"]
    return [word for word in names if word not in _PLATFORMS]


def _as_written(subject: Sequence[str], words: Sequence[str]) -> str:
    """The subject's words in their order, with the small words that belong to them."""
    kept: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        if word in subject or (before in subject and word in ("in", "ins", "up", "and", "or")):
            kept.append(word)
    return re.sub(r" (?:and|or)$", "", " ".join(kept))


def _platform(words: Sequence[str]) -> str | None:
    named = {_PLATFORMS[word] for word in words if word in _PLATFORMS}
    return named.pop() if len(named) == 1 else None
