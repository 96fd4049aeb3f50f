"""The words that the local engine understands in a question. Any other must name the subject."""

import re
from dataclasses import dataclass


class UnanswerableError(Exception):
    """Reviews cannot be turned into answers. The message is a sentence for the user."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(frozen=True)
class Quality:
    """Something that reviews praise and fault in words, so that stars need not stand in for it."""

    name: str
    theme: str
    asked_well: frozenset[str]
    """The positive words by which a question asks about the quality."""
    asked_badly: frozenset[str]
    """The negative words by which a question asks about the quality."""
    praise: str
    """A pattern for the reviews that praise the quality."""
    blame: str
    """A pattern for the reviews that fault the quality."""


# Reliability is left out: people write that an app crashes, and hardly ever that it does not.
QUALITIES = (
    Quality(
        "price",
        "pricing",
        word_set("cheap affordable inexpensive"),
        word_set("expensive overpriced pricey costly unaffordable"),
        r"cheap|affordable|inexpensive"
        r"|(?:reasonabl[ey]|fair(?:ly)?|good|great|low) (?:price[sd]?|value)"
        r"|worth (?:the (?:money|price|cost|subscription)|every (?:penny|cent)|paying)"
        r"|value for money",
        r"expensive|over.?priced|price?y|costly|unaffordable|rip.?off"
        r"|costs? (?:way )?too much|high prices?"
        r"|prices? (?:is|are) (?:\w+ ){0,2}(?:high|steep)|(?:can.?t|cannot) afford|waste of money",
    ),
    Quality(
        "ease of use",
        "ease-of-use",
        word_set("easy simple intuitive user-friendly"),
        word_set("difficult hard confusing complicated unintuitive"),
        r"(?:easy|simple) to (?:use|navigate|understand|set ?up)|user.?friendly"
        r"|intuitive|ease of use",
        r"(?:hard|difficult|impossible) to (?:use|navigate|understand|set ?up)"
        r"|confusing|complicated|unintuitive"
        r"|clunky",
    ),
    Quality(
        "speed",
        "speed",
        word_set("fast quick"),
        word_set("slow laggy sluggish"),
        "fast|quick",
        "slow|laggy|sluggish",
    ),
)

_GOOD = word_set(
    "good great excellent satisfied satisfactory happy pleased positive useful helpful like love "
    "enjoy enjoyable recommend favourable favorable"
)
_BAD = word_set(
    "bad poor terrible awful dissatisfied unsatisfied unsatisfactory unhappy displeased negative "
    "useless unhelpful dislike hate annoying frustrating disappointing disappointed unfavourable "
    "unfavorable"
)
QUALITY_OF = {
    word: quality for quality in QUALITIES for word in quality.asked_well | quality.asked_badly
}
_POSITIVE = _GOOD.union(*(quality.asked_well for quality in QUALITIES))
_NEGATIVE = _BAD.union(*(quality.asked_badly for quality in QUALITIES))
SIGNS = dict.fromkeys(_POSITIVE, 1) | dict.fromkeys(_NEGATIVE, -1)
"""Words that pass judgement, and in which direction."""

RATING = word_set(
    "rate rating stars star score satisfaction opinion impression sentiment feel-about think-of"
)
"""Words that ask for a judgement without passing one."""

APP = word_set("app application it us product service experience 앱 어플 서비스")

# Stop-word lists will not do: "than", "if", "should" and "before" all change what is being asked.
FILLER = word_set(
    "a an the this that its our your my i you me am is are was be do does would will how what to "
    "of with about on in for and or overall general generally very really so too extremely quite "
    "think find feel say give describe use using please likely unlikely level quality feature "
    "features following far much"
)

_SPELLINGS = (
    (r"\bwon't\b", "will not"),
    (r"\bcan't\b", "cannot"),
    (r"n't\b", " not"),
    (r"\b(what|it|that)'s\b", r"\1 is"),
    (r"\bi'm\b", "i am"),
    (r"'d\b", " would"),
    (r"\buser friendly\b", "user-friendly"),
    (r"\b(log|sign)(?:ging|ing)?[ -]?(in|up)\b", r"\1-\2"),
)


def plain(text: str) -> str:
    """Lower case, with contractions spelt out."""
    text = " ".join(text.casefold().replace("’", "'").split())
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:['-][^\W_]+)*", text)


def is_no_answer(option: str) -> bool:
    """Whether an option is one that no review can choose, such as "don't know"."""
    pattern = (
        r"(?:i (?:am )?)?(?:do not know|dont know|not sure|unsure|no opinion|cannot say|"
        r"prefer not to (?:say|answer)|not applicable|n a|other(?: please specify)?|something else|"
        r"none(?: of (?:these|the above))?|nothing|기타|없음|(?:잘 )?(?:모름|모르겠\w+))"
    )
    parts = re.split(r" / ", plain(option))
    return all(re.fullmatch(pattern, " ".join(words_of(part))) for part in parts)
