"""Reading a survey's file, which has one row for each option of each question."""

import calendar
import contextlib
import datetime as dt
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pipelines.config.surveys import SurveySettings
from pipelines.errors import InputError
from pipelines.method.questions.family import OpenQuestion
from pipelines.reviews.readers.sheets import Row, key, read_rows
from pipelines.reviews.readers.times import possible_days
from pipelines.store.files import Document

_REQUIRED = ("question_id", "question", "option")
_COLUMNS = {
    *_REQUIRED,
    "share",
    "count",
    "n",
    "survey",
    "option_order",
    "question_type",
    "source",
    "population",
}
_TICK_ALL = re.compile(
    r"multi(ple)?(_?(select|answer|response)s?)?|(tick|check|select)_?all.*|checkbox(es)?"
)
_ROUNDING = 0.03
"""How far from 1 the published shares of a question may sum."""


class SurveyItem(Document):
    """One question, with what people really answered."""

    question: OpenQuestion
    english: OpenQuestion
    group: str
    """The survey's own id, which the options of a tick-all item share."""
    n: int
    real: list[float]


class Fieldwork(Document):
    name: str
    source: str
    population: str
    field_start: dt.date
    field_end: dt.date
    n: int
    """The most respondents that any question has."""


class Survey(Fieldwork):
    items: list[SurveyItem]


def read_survey(settings: SurveySettings) -> Survey:
    path = Path(settings.file)
    rows = _read_survey_rows(settings)
    name = settings.name or rows[0].cells.get("survey") or path.stem

    rows_by_question = defaultdict(list)
    for row in rows:
        for column in _REQUIRED:
            if column not in row.cells:
                raise row.error(f"it has no {column}; fill that in, or remove the row")
        rows_by_question[row.cells["question_id"]].append(row)
    items = []
    for question_rows in rows_by_question.values():
        items += _read_items(name, question_rows, settings.n)

    starts = _fieldwork_values("field_start", settings, rows)
    start = min(_parse_day(written, path, last=False) for written in starts)
    ends = _fieldwork_values("field_end", settings, rows)
    end = max(_parse_day(written, path, last=True) for written in ends)
    if end < start:
        raise InputError(
            f"The fieldwork of {path} ends on {end}, before it starts on {start}; "
            "correct its dates."
        )
    return Survey(
        name=name,
        source=" / ".join(_fieldwork_values("source", settings, rows)),
        population=" / ".join(_fieldwork_values("population", settings, rows)),
        field_start=start,
        field_end=end,
        n=max(item.n for item in items),
        items=items,
    )


def _read_survey_rows(settings: SurveySettings) -> list[Row]:
    """The rows of the file or, if it holds several surveys, those of the named survey."""
    path = Path(settings.file)
    rows = read_rows(path, _rank_header)
    for column in _REQUIRED:
        if not any(column in row.cells for row in rows):
            raise InputError(
                f"{path} has no {column}; give a row for each option, "
                f"with {', '.join(_REQUIRED)} and share."
            )
    surveys = {row.cells["survey"] for row in rows if "survey" in row.cells}
    if len(surveys) > 1:
        rows = [row for row in rows if row.cells.get("survey") == settings.name]
        if not rows:
            raise InputError(
                f"{path} holds several surveys; choose one by giving its [[surveys]] entry that "
                "name."
            )
    return rows


def _rank_header(header: Sequence[str]) -> tuple[bool, int]:
    """Whether a possible header has every required column, and how many known columns it has."""
    names = set(map(key, header))
    return names >= set(_REQUIRED), len(names & _COLUMNS)


def _fieldwork_values(name: str, settings: SurveySettings, rows: list[Row]) -> list[str]:
    """The setting with this name, or else the distinct values in the column with this name."""
    configured = getattr(settings, name)
    if configured:
        return [str(configured)]
    values = sorted({row.cells[name] for row in rows if name in row.cells})
    if not values:
        raise InputError(
            f"{Path(settings.file)} does not give the survey's {name}; add that column, "
            "or that key to [[surveys]]."
        )
    return values


def _read_items(survey: str, rows: list[Row], default_n: int | None) -> list[SurveyItem]:
    """Read one question's rows. A tick-all question becomes a yes-or-no item for each option."""
    first = rows[0].cells
    rows = sorted(rows, key=lambda row: row.number("option_order") or 0)
    group = first["question_id"]
    question = OpenQuestion(
        id=f"external:{survey}:{group}",
        text=first["question"],
        options=tuple(row.cells["option"] for row in rows),
    )
    english = OpenQuestion(
        id=question.id,
        text=first.get("question_en", question.text),
        options=tuple(row.cells.get("option_en", row.cells["option"]) for row in rows),
    )
    if len(set(question.options)) < len(question.options):
        raise rows[-1].error(
            f"{group} has one option twice; remove a row, or give each question its own id"
        )
    tick_all = bool(_TICK_ALL.fullmatch(key(first.get("question_type", ""))))
    respondents = _count_respondents(rows, default_n, tick_all=tick_all)
    if not respondents:
        raise rows[0].error(f"{group} has no n; add that column, or that key to [[surveys]]")
    sizes = [row.count("n") or respondents for row in rows]
    shares = _read_shares(rows, sizes)
    total = sum(shares)

    if tick_all and max(shares) <= 1:
        return [
            SurveyItem(
                question=_as_yes_or_no(question, option),
                english=_as_yes_or_no(english, option),
                group=group,
                n=sizes[option],
                real=[float(share), 1 - float(share)],
            )
            for option, share in enumerate(shares)
        ]
    if not tick_all and len(rows) > 1 and abs(total - 1) <= _ROUNDING:
        real = [share / total for share in shares]
        return [
            SurveyItem(question=question, english=english, group=group, n=respondents, real=real)
        ]
    raise rows[0].error(
        f"the shares of {group} sum to {total:.2f} over {len(rows)} options; give every option's "
        "share of n, or set its question_type to multi if people could tick several"
    )


def _as_yes_or_no(question: OpenQuestion, option: int) -> OpenQuestion:
    """The question of whether a respondent ticked this option."""
    return OpenQuestion(
        id=f"{question.id}.{option + 1}",
        text=f"{question.text} — {question.options[option]}",
        options=("Yes", "No"),
    )


def _count_respondents(rows: list[Row], default_n: int | None, *, tick_all: bool) -> int | None:
    """A question's n: from its `n` column, else the sum of its counts, else `default_n`."""
    counts = [row.count("count") for row in rows]
    for row in rows:
        n = row.count("n")
        if n:
            return n
    if tick_all or None in counts:
        return default_n
    return sum(count for count in counts if count)


def _read_shares(rows: list[Row], sizes: list[int]) -> list[float]:
    """Each option's share, from 0 to 1, even if the file has percentages without a % sign."""
    shares = [_read_share(row, n) for row, n in zip(rows, sizes, strict=True)]
    bare_numbers = all("share" in row.cells and "%" not in row.cells["share"] for row in rows)
    if bare_numbers and max(shares) > 2:
        return [share / 100 for share in shares]
    return shares


def _read_share(row: Row, n: int) -> float:
    # A share is preferred, since it may be weighted where a count is not.
    share = row.number("share")
    if share is not None:
        return share
    count = row.count("count")
    if count is None:
        raise row.error("it has neither a share nor a count; fill one in")
    return count / n


def _parse_day(written: str, path: Path, *, last: bool) -> dt.date:
    """Read a date. A bare year or month gives its first day, or its last day if `last`."""
    period = re.fullmatch(r"([12]\d{3})(?:-(\d\d?))?", written)
    if period:
        default_month = 12 if last else 1
        year, month = int(period[1]), int(period[2] or default_month)
        with contextlib.suppress(ValueError):
            day = calendar.monthrange(year, month)[1] if last else 1
            return dt.date(year, month, day)
    else:
        days = possible_days(written)
        if len(days) == 1 and min(days).year >= 1000:
            return min(days)
    raise InputError(
        f"{path} gives {written[:40]!r} as a day of fieldwork; write it as 2025-05-26, "
        "or as 2025-05."
    )
