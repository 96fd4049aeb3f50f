"""Working out every figure again, and comparing it with what is stored and what is published."""

import datetime as dt
import io
import itertools
import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from pipelines.comparisons.frames.finding import all_run_stores
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import DamageError, InputError
from pipelines.publishing.documents import (
    Documents,
    changing_documents,
    frame_documents,
    run_documents,
)
from pipelines.publishing.site import is_current
from pipelines.publishing.view import View, public_view
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import current_run_ids, load_run, standing_run_ids
from pipelines.scoring.rescoring import rescore
from pipelines.scoring.surveys.scores import score_survey, stored_surveys
from pipelines.store.files import Document
from pipelines.store.store import AudienceStore, Store

_TOLERANCE = 1e-9
"""Another processor may add in another order."""
_NOTHING = "nothing"
_EXCERPT = 40


class Difference(Document):
    """The first one in a file."""

    file: str
    where: str
    found: str
    expected: str


class Verification(Document):
    runs: int
    files: int | None
    """Null where a stored run is wrong, since the site then has nothing to be compared with."""
    site_is_behind: bool | None
    differences: list[Difference]


def verify(
    home: Home, settings: Settings, progress: Callable[[str], None] = lambda _: None
) -> Verification:
    store = Store(home.store)
    if not home.site.exists():
        raise InputError(
            f"{home.root} has no site to verify; run `hindcast publish`, or check --home."
        )
    framed = [
        audience_store for audience_store in all_run_stores(store) if audience_store.store != store
    ]
    runs = [
        (audience_store, run_id)
        for audience_store in (*map(store.for_audience, all_audiences(store, settings)), *framed)
        for run_id in sorted(
            {*current_run_ids(audience_store).values(), *standing_run_ids(audience_store)}
        )
    ]
    differences: list[Difference] = []
    for number, (audience_store, run_id) in enumerate(runs, 1):
        progress(f"Run {number:,} of {len(runs):,}")
        differences += _first(
            audience_store.runs / f"{run_id}.json", _in_run(audience_store, run_id)
        )
    if differences:
        return Verification(
            runs=len(runs), files=None, site_is_behind=None, differences=differences
        )

    progress("The site")
    with store.lock("publish"):
        published = {path for path in home.site.rglob("*") if path.is_file()}
        files, now = len(published), _published_at(home)
        for documents in _documents(public_view(store, settings, now, afresh=True)):
            for name, draw in documents.items():
                published.discard(path := home.site / "accuracy" / name)
                differences += _first(path, _in_file(path, draw()))
        differences += [
            Difference(file=str(p), where="", found="a file", expected=_NOTHING)
            for p in sorted(published)
        ]
        behind = (
            bool(differences) and home.site.is_symlink() and not is_current(home, settings, now)
        )
    return Verification(runs=len(runs), files=files, site_is_behind=behind, differences=differences)


Mismatch = tuple[str, str, str]


def _first(path: Path, mismatches: Iterator[Mismatch]) -> list[Difference]:
    return [
        Difference(file=str(path), where=where.removeprefix("."), found=found, expected=expected)
        for where, found, expected in itertools.islice(mismatches, 1)
    ]


def _in_run(audience_store: AudienceStore, run_id: str) -> Iterator[Mismatch]:
    try:
        run = load_run(audience_store, run_id)
        yield from _in_value("", run.model_dump(mode="json"), rescore(run).model_dump(mode="json"))
        for survey in stored_surveys(audience_store, run_id):
            again = score_survey(survey, survey.questions)
            yield from _in_value(f"external:{survey.name}", survey.model_dump(), again.model_dump())
    except DamageError:
        yield "", "a missing or altered file", "a run that fits its checksum"
    except (ValueError, LookupError):
        yield (
            "questions",
            "answers that do not fit their counts",
            "one share and one count for each option",
        )


def _published_at(home: Home) -> dt.datetime:
    try:
        return dt.datetime.fromisoformat(json.loads(home.report.read_bytes())["published_at"])
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
    ):  # Comparing that file says what is wrong with it.
        return dt.datetime.now(dt.UTC)


def _documents(view: View) -> Iterator[Documents]:
    yield changing_documents(view) | frame_documents(view)
    for history in view.histories:
        yield from (
            run_documents(load_run(history.audience_store, run_id), view)
            for run_id in history.run_ids
        )


def _in_file(path: Path, expected: bytes) -> Iterator[Mismatch]:
    if not path.is_file():
        yield "", _NOTHING, "a file"
    elif (found := path.read_bytes()) == expected:
        return
    elif path.suffix in (".json", ".parquet"):
        read = (
            json.loads
            if path.suffix == ".json"
            else lambda content: pl.read_parquet(io.BytesIO(content)).to_dicts()
        )
        try:
            yield from _in_value("", read(found), read(expected))
        except (ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            yield "", "an unreadable file", "a readable one"
    else:
        at = next(
            at
            for at, (ours, theirs) in enumerate(itertools.zip_longest(found, expected))
            if ours != theirs
        )
        around = slice(max(0, at - _EXCERPT), at + _EXCERPT)
        line = len(found[: at + 1].splitlines())
        yield (
            f"line {line}",
            repr(found[around].decode(errors="ignore")),
            repr(expected[around].decode(errors="ignore")),
        )


def _in_value(where: str, found: object, expected: object) -> Iterator[Mismatch]:
    if isinstance(found, dict) and isinstance(expected, dict):
        for key in expected | found:
            yield from _in_value(f"{where}.{key}", found.get(key, ...), expected.get(key, ...))
    elif isinstance(found, list) and isinstance(expected, list):
        for at, pair in enumerate(itertools.zip_longest(found, expected, fillvalue=...)):
            yield from _in_value(f"{where}[{at}]", *pair)
    elif not (
        math.isclose(found, expected, abs_tol=_TOLERANCE)
        if isinstance(found, float) and isinstance(expected, float)
        else found == expected
    ):
        yield where, _shown(found), _shown(expected)


def _shown(value: object) -> str:
    return (
        _NOTHING
        if value is ...
        else json.dumps(value, default=str, ensure_ascii=False)[: 2 * _EXCERPT]
    )
