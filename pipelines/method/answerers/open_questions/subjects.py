"""From the words that name a subject to a pattern that finds it in reviews."""

import itertools
import re
from collections.abc import Sequence

import polars as pl

from pipelines.method.answerers.open_questions.vocabulary import FILLER, plain, words_of
from pipelines.method.labels import builtin
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.languages import ENGLISH, KOREAN
from pipelines.method.labels.topics import Topic
from pipelines.method.text.words import stem

PLATFORMS = {"ios": "ios", "iphone": "ios", "android": "android"}

# Other names for whole topics. Patterns are wider: "refunds" match pricing, but do not name it.
_OTHER_NAMES = {
    "problem-reports": ("bugs", "technical problems", "technical issues"),
    "feature-requests": ("missing",),
    "pricing": ("cost",),
    "customer-support": ("support", "customer care", "customer service"),
    "ease-of-use": ("usability", "easy to use", "hard to use"),
    "design": ("look",),
    "speed": ("performance", "slow", "slowness"),
    "sign-in": ("log-in",),
    "ads": ("adverts", "advertising"),
    "interface": ("ui", "user interface"),
}
# These are often asked about, and each is too narrow to be counted as its built-in theme.
_PARTS_OF_THEMES = tuple(
    Topic(name=name, label=name, pattern=builtin.any_of(alternatives), source="builtin")
    for name, alternatives in {
        "crashes": (
            "crash",
            r"force.?(?:clos|quit)",
            r"keeps? (?:on )?closing",
            r"closes (?:by )?itself",
        ),
        "refunds": ("refund", "money back"),
        "privacy": (
            "privacy",
            r"(?:personal|private) (?:data|info)",
            r"(?:sell|collect|harvest)\w* (?:\w+ )?data",
        ),
    }.items()
)
_LONGEST = 3
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff가-힣]")
_PARTICLE = re.compile(r"(?<=[가-힣]{2})(?:에서|에|의|은|는|이|가|을|를)$")
_ENDINGS = ("", "s", "es", "e", "ed", "ing", "y", "ies")
_GAP = r"(?:[ '’-]+[^\s.,;!?]+){0,2}?[ -]+"


def without_particle(word: str) -> str:
    """The word without the Korean particle at its end, if it has one."""
    return _PARTICLE.sub("", word)


def known_topic(
    words: Sequence[str], codebook: Codebook, *, feature_first: bool = False
) -> Topic | None:
    """The theme or feature whose name is exactly these words, apart from filler and endings."""
    own = [*codebook.themes, *codebook.features]
    if feature_first:
        own = [*codebook.features, *codebook.themes]
    wanted = _key(" ".join(words))
    for topic in (*own, *builtin.THEMES, *builtin.FEATURES, *_PARTS_OF_THEMES):
        names = [topic.name, topic.label]
        if topic.source != "discovered":
            names += _OTHER_NAMES.get(topic.name, ())
        if wanted and any(_key(name) == wanted for name in names):
            return topic
    return None


def topic_for(
    words: Sequence[str], codebook: Codebook, *, feature_first: bool = False
) -> Topic | None:
    """The known topic with this name, or else a literal one. None if the words name no subject."""
    known = known_topic(words, codebook, feature_first=feature_first)
    if known:
        return known
    vague = ENGLISH.vague | KOREAN.vague | set(PLATFORMS)
    if not 0 < len(words) <= _LONGEST:
        return None
    if any(word in ENGLISH.stopwords or word.isdigit() for word in words):
        return None
    if all(word in vague or word.removesuffix("s") in vague for word in words):
        return None
    return literal_topic(words)


def literal_topic(words: Sequence[str]) -> Topic:
    """A topic that matches these words close together, in any order and with any usual ending."""
    gap = r"[^.!?\n]{0,6}" if _UNSPACED.search("".join(words)) else _GAP
    pattern = "|".join(gap.join(order) for order in itertools.permutations(map(_forms, words)))
    return Topic(
        name="-".join(words), label=f"“{' '.join(words)}”", pattern=pattern, source="discovered"
    )


def finds(topic: Topic, text: str) -> bool:
    """Whether the topic's pattern matches this text."""
    return bool(pl.select(topic.found_in(pl.lit(text))).item())


def usual_name(topic: Topic) -> str:
    """A name by which a question can ask for a built-in topic."""
    return {"problem-reports": "bugs"}.get(topic.name, topic.name)


def _key(name: str) -> tuple[str, ...]:
    """A name in the form in which names are compared: its stems, without filler."""
    words = [word for word in words_of(plain(name)) if word not in FILLER]
    parts = [part for word in words for part in word.split("-")]
    parts = [part for part in parts if part not in ("of", "use", "feature")]
    # Korean stems are cut to two syllables, which would make one name of two.
    return tuple(part if _UNSPACED.search(part) else stem(part) for part in parts)


def _forms(word: str) -> str:
    """A pattern for the word with each of the usual endings that leave its stem the same."""
    if _UNSPACED.search(word):
        return word
    spelt = {word[: len(word) - cut] + ending for cut in range(4) for ending in _ENDINGS}
    forms = sorted(form.replace("-", "[ -]?") for form in spelt if stem(form) == stem(word))
    boundary = r"(?-u:\b)" if word.isascii() else r"\b"
    return f"{boundary}(?:{'|'.join(forms)}){boundary}"
