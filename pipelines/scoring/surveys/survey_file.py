"""A survey in long form: one row for each option of each question."""

import calendar
import contextlib
import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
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
    rows = read_rows(path, _likeness)
    if lacking := [name for name in _REQUIRED if not any(name in row.cells for row in rows)]:
        raise InputError(
            f"{path} has no {lacking[0]}; give a row for each option, with {', '.join(_REQUIRED)} and share."
        )
    if len({row.cells.get("survey") for row in rows} - {None}) > 1:
        rows = [row for row in rows if row.cells.get("survey") == settings.name]
        if not rows:
            raise InputError(
                f"{path} holds several surveys; choose one by giving its [[surveys]] entry that name."
            )

    def told(name: str) -> list[str]:
        values = sorted({row.cells[name] for row in rows if name in row.cells})
        if not (getattr(settings, name) or values):
            raise InputError(
                f"{path} does not give the survey's {name}; add that column, or that key to [[surveys]]."
            )
        return [str(given)] if (given := getattr(settings, name)) else values

    name, questions = settings.name or rows[0].cells.get("survey") or path.stem, defaultdict(list)
    for row in rows:
        if lacking := [column for column in _REQUIRED if column not in row.cells]:
            raise row.error(f"it has no {lacking[0]}; fill that in, or remove the row")
        questions[row.cells["question_id"]].append(row)
    items = [item for its in questions.values() for item in _items(name, its, settings.n)]
    start = min(_day(each, path, last=False) for each in told("field_start"))
    end = max(_day(each, path, last=True) for each in told("field_end"))
    if end < start:
        raise InputError(
            f"The fieldwork of {path} ends on {end}, before it starts on {start}; correct its dates."
        )
    return Survey(
        name=name,
        source=" / ".join(told("source")),
        population=" / ".join(told("population")),
        field_start=start,
        field_end=end,
        n=max(item.n for item in items),
        items=items,
    )


def _likeness(header: Sequence[str]) -> tuple[bool, int]:
    names = set(map(key, header))
    return names >= set(_REQUIRED), len(names & _COLUMNS)


def _items(survey: str, rows: list[Row], given_n: int | None) -> Iterator[SurveyItem]:
    rows, first = sorted(rows, key=lambda row: row.number("option_order") or 0), rows[0].cells
    group, options = first["question_id"], [row.cells["option"] for row in rows]
    translated = [row.cells.get("option_en", row.cells["option"]) for row in rows]
    wordings = first["question"], first.get("question_en", first["question"])
    if len(set(options)) < len(options):
        raise rows[-1].error(
            f"{group} has one option twice; remove a row, or give each question its own id"
        )
    tick_all = bool(_TICK_ALL.fullmatch(key(first.get("question_type", ""))))
    counts = [row.count("count") for row in rows]
    whole = next(filter(None, (row.count("n") for row in rows)), None)
    whole = whole or (given_n if tick_all or None in counts else sum(filter(None, counts)))
    if not whole:
        raise rows[0].error(f"{group} has no n; add that column, or that key to [[surveys]]")
    sizes = [row.count("n") or whole for row in rows]
    shares = [_share(row, n) for row, n in zip(rows, sizes, strict=True)]
    if max(shares) > 2 and all(
        "share" in row.cells and "%" not in row.cells["share"] for row in rows
    ):
        shares = [share / 100 for share in shares]

    def item(
        suffix: str,
        texts: Sequence[str],
        choices: Sequence[Sequence[str]],
        n: int,
        real: list[float],
    ) -> SurveyItem:
        own, english = (
            OpenQuestion(id=f"external:{survey}:{group}{suffix}", text=text, options=tuple(its))
            for text, its in zip(texts, choices, strict=True)
        )
        return SurveyItem(question=own, english=english, group=group, n=n, real=real)

    if tick_all and max(shares) <= 1:
        for number, (*option, n, share) in enumerate(
            zip(options, translated, sizes, shares, strict=True), 1
        ):
            texts = [f"{wording} — {each}" for wording, each in zip(wordings, option, strict=True)]
            yield item(
                f".{number}", texts, [("Yes", "No")] * 2, n, [float(share), 1 - float(share)]
            )
    elif not tick_all and len(rows) > 1 and abs(sum(shares) - 1) <= _ROUNDING:
        yield item(
            "", wordings, (options, translated), whole, [share / sum(shares) for share in shares]
        )
    else:
        raise rows[0].error(
            f"the shares of {group} sum to {sum(shares):.2f} over {len(rows)} options; give every option's share of "
            "n, or set its question_type to multi if people could tick several"
        )


def _share(row: Row, n: int) -> float:
    """A share comes first, since it may be weighted where a count is not."""
    if (share := row.number("share")) is not None:
        return share
    if (count := row.count("count")) is None:
        raise row.error("it has neither a share nor a count; fill one in")
    return count / n


def _day(written: str, path: Path, *, last: bool) -> dt.date:
    """A year or a month stands for the whole of it."""
    if found := re.fullmatch(r"([12]\d{3})(?:-(\d\d?))?", written):
        year, month = int(found[1]), int(found[2] or (12 if last else 1))
        with contextlib.suppress(ValueError):
            return dt.date(year, month, calendar.monthrange(year, month)[1] if last else 1)
    elif len(days := possible_days(written)) == 1 and min(days).year >= 1000:
        return min(days)
    raise InputError(
        f"{path} gives {written[:40]!r} as a day of fieldwork; write it as 2025-05-26, or as 2025-05."
    )
