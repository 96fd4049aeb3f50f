"""Discovering an app's own subjects in its training reviews."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from pipelines.method.labels.nouns import nouns
from pipelines.method.labels.topics import Topic

_MOST_SHARE = 0.25
"""A word in more reviews than this is the app's name or its category, not a subject."""
_MOST_OVERLAP = 0.6
_CANDIDATES = 150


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


def novel(offered: Sequence[Topic], known: Sequence[Topic], texts: pl.Series) -> Iterator[Topic]:
    """Those candidates, in order, whose reviews are not mostly found by one known or earlier topic."""

    def found(topic: Topic) -> pl.Series:
        return texts.to_frame().select(topic.found_in(pl.first())).to_series()

    taken = {topic.name: found(topic) for topic in known}
    for topic in offered:
        mine = found(topic)
        size = int(mine.sum())
        repeats = topic.name in taken or any(
            (mine & theirs).sum() > _MOST_OVERLAP * size for theirs in taken.values()
        )
        if 0 < size <= _MOST_SHARE * len(texts) and not repeats:
            taken[topic.name] = mine
            yield topic


def _pattern(label: str, spellings: list[str]) -> str:
    if re.search(
        "[\u3040-\u30ff\u3400-\u9fff가-힣]", label
    ):  # These scripts often leave out the spaces.
        return "|".join(word for word in spellings if word == label or label not in word)
    # A stem joins unrelated words, such as "account" and "accountable", so keep only singular and plural.
    singular = label.removesuffix("s")
    forms = {singular, f"{singular}s", f"{singular}es", f"{singular.removesuffix('y')}ies"}
    forms |= {label.removesuffix("es"), f"{label.removesuffix('ies')}y"}
    boundary = r"(?-u:\b)" if label.isascii() else r"\b"
    return f"{boundary}(?:{'|'.join(word for word in spellings if word in forms)}){boundary}"
