"""Discovering an app's own subjects in its training reviews."""

import re
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from pipelines.method.labels.nouns import nouns
from pipelines.method.labels.topics import Topic

_MOST_SHARE = 0.25
"""A word in more reviews than this is the app's name or its category, not a subject."""
_MOST_OVERLAP = 0.6
_CANDIDATES = 150
_UNSPACED_SCRIPT = re.compile("[\u3040-\u30ff\u3400-\u9fff가-힣]")
"""Japanese, Chinese and Korean, which often leave out the spaces between words."""


def candidates(texts: pl.Series) -> list[Topic]:
    """A topic for each noun that these reviews use most."""
    return [
        Topic(
            name=label.replace(" ", "-"),
            label=f"“{label}”",
            pattern=_pattern(label, spellings),
            source="discovered",
        )
        for label, spellings in nouns(texts).head(_CANDIDATES).iter_rows()
    ]


def distinct_topics(
    offered: Sequence[Topic], known: Mapping[str, pl.Series], texts: pl.Series
) -> Iterator[Topic]:
    """Yield the offered topics, except those that mostly overlap a known or earlier topic.

    `known` says, by each known topic's name, which of the texts match its pattern.
    """
    accepted = dict(known)
    for topic in offered:
        matches = texts.to_frame().select(topic.found_in(pl.first())).to_series()
        size = int(matches.sum())
        is_repeat = topic.name in accepted or any(
            (matches & other).sum() > _MOST_OVERLAP * size for other in accepted.values()
        )
        if 0 < size <= _MOST_SHARE * len(texts) and not is_repeat:
            accepted[topic.name] = matches
            yield topic


def _pattern(label: str, spellings: list[str]) -> str:
    if _UNSPACED_SCRIPT.search(label):
        return "|".join(word for word in spellings if word == label or label not in word)
    # A stem joins unrelated words ("account", "accountable"), so keep only singular and plural.
    singular = label.removesuffix("s")
    forms = {singular, f"{singular}s", f"{singular}es", f"{singular.removesuffix('y')}ies"}
    forms |= {label.removesuffix("es"), f"{label.removesuffix('ies')}y"}
    boundary = r"(?-u:\b)" if label.isascii() else r"\b"
    return f"{boundary}(?:{'|'.join(word for word in spellings if word in forms)}){boundary}"
