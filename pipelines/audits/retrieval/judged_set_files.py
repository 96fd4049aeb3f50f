"""Reading users' files of concepts, judgements and reviews. Judgements may be TREC qrels."""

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

# The names that each column may have, in order of preference.
_CONCEPT_ID = ("concept_id", "query_id", "qid", "topic_id")
_CONCEPT = ("concept", "query")
_REVIEW_ID = ("review_id", "doc_id", "docid", "docno", "corpus_id")
_TEXT = ("text", "review", "content", "contents", "body")
_APP = ("app_id", "app")
_GRADE = ("judgement", "judgment", "judge", "relevance", "grade", "label", "rel", "score")
_GRADES_BY_WORD = {
    **dict.fromkeys(("y", "yes", "true", "relevant"), RELEVANT),
    **dict.fromkeys(("p", "partial", "partly", "½"), PARTIAL),
    **dict.fromkeys(("n", "no", "false", "irrelevant", "not relevant"), IRRELEVANT),
}
_QREL = re.compile(r"(\S+)\s+(?:Q?0|\d[\d.]*)\s+(\S+)\s+(-?\d+)")
_BINARY_SIGNATURES = (b"PK", b"PAR1", b"\xd0\xcf")
"""How .xlsx, Parquet and .xls files begin."""


@dataclass(frozen=True)
class JudgementsFile:
    """The content of a user's file of judgements."""

    path: Path
    grades: dict[str, dict[str, float]]
    """The grades by concept id, and then by review id."""
    concepts: list[Concept]
    """The concepts whose text the file also gives."""


def read_concepts(path: Path) -> list[Concept]:
    id_columns = (*_CONCEPT_ID, "id")
    text_columns = (*_CONCEPT, "text")
    return _concepts_in(_read_table(path, id_columns, text_columns), id_columns, text_columns)


def read_corpus(path: Path) -> pl.DataFrame:
    """One row per review, with its `app`. The order of the file's rows plays no part."""
    id_columns = (*_REVIEW_ID, "id")
    reviews: dict[tuple[str | None, str], dict[str, str | None]] = {}
    for row in _read_table(path, id_columns, _TEXT):
        review_id = _required_cell(row, id_columns)
        app = _cell(row, _APP)
        review = {"key": review_id, "review_id": review_id, "app": app, "text": _cell(row, _TEXT)}
        review |= {column: row.cells.get(column) for column in ("title", *METADATA)}
        if reviews.setdefault((app, review_id), review) != review:
            raise row.error(
                f"the id {review_id[:60]!r} is already that of another review; give each its own"
            )
    columns = ("key", "review_id", "app", "title", "text", *METADATA)
    return pl.DataFrame(list(reviews.values()), dict.fromkeys(columns, pl.String)).sort("key")


def read_judgements(path: Path) -> JudgementsFile:
    """Read a table of judgements, or TREC qrels. Where judges differ, the grade is partial."""
    rows = _read_qrels(path) or _read_table(path, _CONCEPT_ID, _REVIEW_ID, _GRADE)
    given = []
    for row in rows:
        for columns in (_GRADE, ("second_judge",)):
            grade = _read_grade(row, columns)
            if grade is not None:
                given.append((row, grade))
    if not given:
        raise InputError(f"{path} has no judgement; fill its {_GRADE[0]} column with 1, 0.5 or 0.")

    top = max((grade for _, grade in given if isinstance(grade, int)), default=1)
    by_pair = defaultdict(set)
    for row, grade in given:
        pair = _required_cell(row, _CONCEPT_ID), _required_cell(row, _REVIEW_ID)
        by_pair[pair].add(_rescale(grade, top))
    if top > 2 and all(grade > 0 for _, grade in given):
        raise InputError(
            f"{path} grades up to {top} with no 0, so nothing would be irrelevant; "
            "give those reviews 0."
        )

    grades: dict[str, dict[str, float]] = defaultdict(dict)
    for (concept_id, review_id), distinct in by_pair.items():
        grades[concept_id][review_id] = distinct.pop() if len(distinct) == 1 else PARTIAL
    with_text = [row for row in rows if _cell(row, _CONCEPT)]
    return JudgementsFile(path, dict(grades), _concepts_in(with_text, _CONCEPT_ID, _CONCEPT))


def _read_qrels(path: Path) -> list[Row]:
    """The lines of `query 0 review grade` as rows. There are none if the file is not qrels."""
    if not path.is_file() or read_content(path)[0].startswith(_BINARY_SIGNATURES):
        return []
    rows: list[Row] = []
    for number, line in enumerate(read_text(path).removeprefix("\ufeff").splitlines(), 1):
        content = line.strip()
        if not content or content.startswith("#"):
            continue
        match = _QREL.fullmatch(content)
        if not match and not rows:
            return []
        if not match:
            raise InputError(
                f"{path}, line {number}: it is not `query 0 review grade`, as the first is; "
                "correct it."
            )
        cells = dict(zip(("qid", "docid", "rel"), match.groups(), strict=True))
        rows.append(Row(f"{path}, line {number}", cells))
    return rows


def _read_grade(row: Row, columns: Sequence[str]) -> float | int | None:
    """A float for one of our three grades, an int on the file's own scale, or None for a blank."""
    written = _cell(row, columns)
    if written is None or written.upper() in ("NA", "N/A", "NULL"):
        return None
    word = written.casefold()
    if word in _GRADES_BY_WORD:
        return _GRADES_BY_WORD[word]
    with contextlib.suppress(ValueError):
        number = float(word.replace(",", "."))
        if number == PARTIAL:
            return PARTIAL
        if number.is_integer():
            return int(number)
    raise row.error(
        f"its judgement is {written[:40]!r}; give relevant, partial or irrelevant, or 1, 0.5 or 0"
    )


def _rescale(grade: float | int, top: int) -> float:
    """Of a file's whole numbers, the highest is relevant, and any other over 0 is partial."""
    if isinstance(grade, float):
        return grade
    if grade <= 0:
        return IRRELEVANT
    return RELEVANT if grade == top else PARTIAL


def _concepts_in(
    rows: Iterable[Row], id_columns: Sequence[str], text_columns: Sequence[str]
) -> list[Concept]:
    """The distinct concepts in these rows, sorted by id."""
    by_id: dict[str, Concept] = {}
    for row in rows:
        concept = _read_concept(row, id_columns, text_columns)
        if by_id.setdefault(concept.id, concept) != concept:
            raise row.error(
                f"the id {concept.id[:60]!r} is already that of another concept; give each its own"
            )
    return [by_id[concept_id] for concept_id in sorted(by_id)]


def _read_concept(row: Row, id_columns: Sequence[str], text_columns: Sequence[str]) -> Concept:
    kind = row.cells.get("type", "").casefold() or None
    if kind not in (None, *get_args(ConceptType)):
        raise row.error(
            f"its type is {row.cells['type'][:40]!r}; "
            f"give {', '.join(get_args(ConceptType))} or nothing"
        )
    app = _cell(row, _APP)
    fields = {
        "text": " ".join(_required_cell(row, text_columns).split()),
        "id": _required_cell(row, id_columns),
        "type": kind,
        "category": row.cells.get("category", app),
        "app": app,
    }
    return Concept.model_validate(fields)


def _read_table(path: Path, *required: Sequence[str]) -> list[Row]:
    """The file's rows. Each of `required` lists the possible names of a column that it needs."""

    def likeness(header: Sequence[str]) -> tuple[bool, int]:
        present = [bool(set(map(key, header)) & set(names)) for names in required]
        return all(present), sum(present)

    rows = read_rows(path, likeness)
    for names in required:
        if not any(_cell(row, names) for row in rows):
            wanted = ", ".join(column[0] for column in required)
            raise InputError(
                f"{path} has no {names[0]}; give it the columns {wanted}, and a row for each."
            )
    return rows


def _cell(row: Row, names: Sequence[str]) -> str | None:
    """The value in the first of these columns that the row fills."""
    return next((row.cells[name] for name in names if name in row.cells), None)


def _required_cell(row: Row, names: Sequence[str]) -> str:
    value = _cell(row, names)
    if value is None:
        raise row.error(f"it has no {names[0]}; fill that in, or remove the row")
    return value
