"""Users' concepts, judgements and corpora. Judgements may also be TREC qrels."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import polars as pl

from pipelines.audits.retrieval.collection import METADATA
from pipelines.audits.retrieval.concepts import IRRELEVANT, PARTIAL, RELEVANT, Concept, ConceptType
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row, key, read_rows, read_text
from pipelines.reviews.readers.unpacking import read_content

_CONCEPT_ID = ("concept_id", "query_id", "qid", "topic_id")
_CONCEPT = ("concept", "query")
_REVIEW_ID = ("review_id", "doc_id", "docid", "docno", "corpus_id")
_TEXT = ("text", "review", "content", "contents", "body")
_APP = ("app_id", "app")
_GRADE = ("judgement", "judgment", "judge", "relevance", "grade", "label", "rel", "score")
_WORDS = {
    **dict.fromkeys(("y", "yes", "true", "relevant"), RELEVANT),
    **dict.fromkeys(("p", "partial", "partly", "½"), PARTIAL),
    **dict.fromkeys(("n", "no", "false", "irrelevant", "not relevant"), IRRELEVANT),
}
_QREL = re.compile(r"(\S+)\s+(?:Q?0|\d[\d.]*)\s+(\S+)\s+(-?\d+)")


@dataclass(frozen=True)
class Judged:
    grades: dict[str, dict[str, float]]
    """By concept id, then by review id."""
    concepts: list[Concept]
    """Those that the same file words."""


def read_concepts(path: Path) -> list[Concept]:
    ids, texts = (*_CONCEPT_ID, "id"), (*_CONCEPT, "text")
    return _distinct((row, _concept(row, ids, texts)) for row in _rows(path, ids, texts))


def read_corpus(path: Path) -> pl.DataFrame:
    """One row per review, with its `app`. Their order in the file plays no part."""
    ids = (*_REVIEW_ID, "id")
    reviews: dict[tuple[str | None, str], dict[str, str | None]] = {}
    for row in _rows(path, ids, _TEXT):
        name, app = _needed(row, ids), _cell(row, _APP)
        review = {"key": name, "review_id": name, "app": app, "text": _cell(row, _TEXT)}
        review |= {column: row.cells.get(column) for column in ("title", *METADATA)}
        if reviews.setdefault((app, name), review) != review:
            raise row.error(
                f"the id {name[:60]!r} is already that of another review; give each its own"
            )
    columns = ("key", "review_id", "app", "title", "text", *METADATA)
    return pl.DataFrame(list(reviews.values()), dict.fromkeys(columns, pl.String)).sort("key")


def read_judgements(path: Path) -> Judged:
    """Where judges differ, it is partial. Of whole numbers, the highest is relevant and any other over 0 partial."""
    rows = _qrels(path) or _rows(path, _CONCEPT_ID, _REVIEW_ID, _GRADE)
    given = [
        (row, grade)
        for row in rows
        for name in (_GRADE, ("second_judge",))
        for grade in _grade(row, name)
    ]
    top, by_pair = (
        max((grade for _, grade in given if isinstance(grade, int)), default=1),
        defaultdict(set),
    )
    for row, grade in given:
        scaled = (
            grade
            if isinstance(grade, float)
            else IRRELEVANT
            if grade <= 0
            else RELEVANT
            if grade == top
            else PARTIAL
        )
        by_pair[_needed(row, _CONCEPT_ID), _needed(row, _REVIEW_ID)].add(scaled)
    if not by_pair:
        raise InputError(f"{path} has no judgement; fill its {_GRADE[0]} column with 1, 0.5 or 0.")
    if top > 2 and all(grade > 0 for _, grade in given):
        raise InputError(
            f"{path} grades up to {top} with no 0, so nothing would be irrelevant; give those reviews 0."
        )
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    for (concept, review), said in by_pair.items():
        grades[concept][review] = said.pop() if len(said) == 1 else PARTIAL
    worded = ((row, _concept(row, _CONCEPT_ID, _CONCEPT)) for row in rows if _cell(row, _CONCEPT))
    return Judged(dict(grades), _distinct(worded))


def _qrels(path: Path) -> list[Row]:
    """Lines of `query 0 review grade`. Empty where the file is not of that kind."""
    if not path.is_file() or read_content(path)[0].startswith((b"PK", b"PAR1", b"\xd0\xcf")):
        return []
    lines = read_text(path).removeprefix("\ufeff").splitlines()
    written = [
        (number, line.strip())
        for number, line in enumerate(lines, 1)
        if line.strip()[:1] not in ("", "#")
    ]
    if not (written and _QREL.fullmatch(written[0][1])):
        return []
    rows = []
    for number, line in written:
        if not (found := _QREL.fullmatch(line)):
            raise InputError(
                f"{path}, line {number}: it is not `query 0 review grade`, as the first is; correct it."
            )
        rows.append(
            Row(
                f"{path}, line {number}",
                dict(zip(("qid", "docid", "rel"), found.groups(), strict=True)),
            )
        )
    return rows


def _grade(row: Row, names: Sequence[str]) -> list[float | int]:
    """Nothing for a blank, a float for one of our three grades, and an int for a place on the file's own scale."""
    if (written := _cell(row, names)) is None or written.upper() in ("NA", "N/A", "NULL"):
        return []
    if (word := written.casefold()) in _WORDS:
        return [_WORDS[word]]
    with contextlib.suppress(ValueError):
        if (number := float(word.replace(",", "."))) == PARTIAL or number.is_integer():
            return [PARTIAL if number == PARTIAL else int(number)]
    raise row.error(
        f"its judgement is {written[:40]!r}; give relevant, partial or irrelevant, or 1, 0.5 or 0"
    )


def _concept(row: Row, ids: Sequence[str], texts: Sequence[str]) -> Concept:
    kind = row.cells.get("type", "").casefold() or None
    if kind not in (None, *get_args(ConceptType)):
        raise row.error(
            f"its type is {row.cells['type'][:40]!r}; give {', '.join(get_args(ConceptType))} or nothing"
        )
    app, text = _cell(row, _APP), " ".join(_needed(row, texts).split())
    facts = {
        "id": _needed(row, ids),
        "text": text,
        "type": kind,
        "category": row.cells.get("category", app),
        "app": app,
    }
    return Concept.model_validate(facts)


def _distinct(concepts: Iterable[tuple[Row, Concept]]) -> list[Concept]:
    by_id: dict[str, Concept] = {}
    for row, concept in concepts:
        if by_id.setdefault(concept.id, concept) != concept:
            raise row.error(
                f"the id {concept.id[:60]!r} is already that of another concept; give each its own"
            )
    return [by_id[name] for name in sorted(by_id)]


def _rows(path: Path, *required: Sequence[str]) -> list[Row]:
    def likeness(header: Sequence[str]) -> tuple[bool, int]:
        found = [bool(set(map(key, header)) & set(names)) for names in required]
        return all(found), sum(found)

    rows = read_rows(path, likeness)
    for names in required:
        if not any(_cell(row, names) for row in rows):
            wanted = ", ".join(each[0] for each in required)
            raise InputError(
                f"{path} has no {names[0]}; give it the columns {wanted}, and a row for each."
            )
    return rows


def _cell(row: Row, names: Sequence[str]) -> str | None:
    return next((row.cells[name] for name in names if name in row.cells), None)


def _needed(row: Row, names: Sequence[str]) -> str:
    if (value := _cell(row, names)) is None:
        raise row.error(f"it has no {names[0]}; fill that in, or remove the row")
    return value
