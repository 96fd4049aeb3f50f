"""Working out every figure again, and comparing it with what is stored and what is published."""

import datetime as dt
import gzip
import io
import itertools
import json
import math
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from pipelines.comparisons.frames.finding import all_run_stores
from pipelines.comparisons.trials.verifying import all_trials, count_seals, seal_faults
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import DamageError, InputError
from pipelines.publishing.documents import (
    Documents,
    changing_documents,
    frame_documents,
)
from pipelines.publishing.run_files import run_files_of
from pipelines.publishing.run_paths import COMPRESSED
from pipelines.publishing.site import is_current
from pipelines.publishing.view import View, public_view
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import current_run_ids, load_run, standing_run_ids
from pipelines.scoring.rescoring import rescore
from pipelines.scoring.surveys.scores import score_survey, stored_surveys
from pipelines.scoring.unseen.archive import load_unseen
from pipelines.store.files import Document
from pipelines.store.store import AudienceStore, Store

_TOLERANCE = 1e-9
"""Another processor may add floats in another order, and so round differently."""
_ABSENT = object()
"""Stands for a key or an item that one side lacks."""
_NOTHING = "nothing"
_EXCERPT_LENGTH = 40


class Difference(Document):
    """The first place at which a file is not as expected."""

    file: str
    where: str
    found: str
    expected: str


class Verification(Document):
    runs: int
    seals: int | None
    """How many sealed entries were checked. None if a trial is not as it was sealed."""
    files: int | None
    """How many files were checked. None if a run or a seal is wrong, since then none can be."""
    site_is_behind: bool | None
    """Whether the store has changed since the site was published."""
    differences: list[Difference]


class _Mismatch(NamedTuple):
    where: str
    found: str
    expected: str


def verify(
    home: Home, settings: Settings, progress: Callable[[str], None] = lambda _: None
) -> Verification:
    """Check every seal, rescore every run and, if they hold, render the site and compare it."""
    store = Store(home.store)
    progress("The seals")
    trials = all_trials(store)
    broken = [
        Difference(file=str(fault.path), where="", found=fault.found, expected=fault.expected)
        for trial in trials
        for fault in seal_faults(trial)
    ]
    if broken:
        return Verification(runs=0, seals=None, files=None, site_is_behind=None, differences=broken)
    seals = sum(map(count_seals, trials))
    if not home.site.exists():
        raise InputError(
            f"{home.root} has no site to verify; run `hindcast publish`, or check --home."
        )
    runs = _stored_runs(store, settings)
    differences: list[Difference] = []
    for number, (audience_store, run_id) in enumerate(runs, 1):
        progress(f"Run {number:,} of {len(runs):,}")
        path = audience_store.run_file(run_id)
        differences += _first_difference(path, _compare_run(audience_store, run_id))
    if differences:
        return Verification(
            runs=len(runs), seals=seals, files=None, site_is_behind=None, differences=differences
        )

    progress("The site")
    with store.lock("publish"):
        published = {path for path in home.site.rglob("*") if path.is_file()}
        now = _published_at(home)
        differences = _compare_site(home, public_view(store, settings, now, afresh=True), published)
        is_behind = (
            bool(differences) and home.site.is_symlink() and not is_current(home, settings, now)
        )
    return Verification(
        runs=len(runs),
        seals=seals,
        files=len(published),
        site_is_behind=is_behind,
        differences=differences,
    )


def _stored_runs(store: Store, settings: Settings) -> list[tuple[AudienceStore, str]]:
    """The store and id of every run, live and then on frames."""
    live = [store.for_audience(name) for name in all_audiences(store, settings)]
    on_frames = [each for each in all_run_stores(store) if each.store != store]
    runs = []
    for audience_store in live + on_frames:
        run_ids = {*current_run_ids(audience_store).values(), *standing_run_ids(audience_store)}
        runs += [(audience_store, run_id) for run_id in sorted(run_ids)]
    return runs


def _compare_site(home: Home, view: View, published: set[Path]) -> list[Difference]:
    """The files that are wrong or missing, followed by those that should not be there."""
    differences = []
    unexpected = set(published)
    for documents in _all_documents(view):
        for name, render in documents.items():
            path = home.site / "accuracy" / name
            unexpected.discard(path)
            differences += _first_difference(path, _compare_file(path, render()))
    for path in sorted(unexpected):
        differences.append(Difference(file=str(path), where="", found="a file", expected=_NOTHING))
    return differences


def _first_difference(path: Path, mismatches: Iterator[_Mismatch]) -> list[Difference]:
    """A list with the first of a file's mismatches, or an empty list if it has none."""
    first = next(mismatches, None)
    if first is None:
        return []
    where = first.where.removeprefix(".")
    return [Difference(file=str(path), where=where, found=first.found, expected=first.expected)]


def _compare_run(audience_store: AudienceStore, run_id: str) -> Iterator[_Mismatch]:
    try:
        run = load_run(audience_store, run_id)
        rescored = rescore(run)
        yield from _compare_values(
            "", run.model_dump(mode="json"), rescored.model_dump(mode="json")
        )
        for survey in stored_surveys(audience_store, run_id):
            expected = score_survey(survey, survey.questions).model_dump()
            yield from _compare_values(f"external:{survey.name}", survey.model_dump(), expected)
        unseen = load_unseen(audience_store, run_id)
        for question in unseen.questions if unseen else []:
            expected = question.rescored().model_dump()
            yield from _compare_values(f"unseen:{question.id}", question.model_dump(), expected)
    except DamageError:
        yield _Mismatch("", "a missing or altered file", "a run that fits its checksum")
    except (ValueError, LookupError):
        yield _Mismatch(
            "questions",
            "answers that do not fit their counts",
            "one share and one count for each option",
        )


def _published_at(home: Home) -> dt.datetime:
    try:
        return dt.datetime.fromisoformat(json.loads(home.report.read_bytes())["published_at"])
    except (OSError, ValueError, LookupError, TypeError):
        return dt.datetime.now(dt.UTC)  # Comparing `report.json` will say what is wrong with it.


def _all_documents(view: View) -> Iterator[Documents]:
    """The site's documents in groups, so that only one run is in memory at a time."""
    yield changing_documents(view) | frame_documents(view)
    for history in view.histories:
        for files in run_files_of(history):
            yield files.documents(view)


def _compare_file(path: Path, expected: bytes) -> Iterator[_Mismatch]:
    if not path.is_file():
        yield _Mismatch("", _NOTHING, "a file")
        return
    found = path.read_bytes()
    if path.suffix == COMPRESSED:
        try:
            found, path = gzip.decompress(found), path.with_suffix("")
        except (OSError, EOFError, zlib.error):
            yield _Mismatch("", "an unreadable file", "a readable one")
            return
    if found == expected:
        return
    if path.suffix not in (".json", ".parquet"):
        yield _text_mismatch(found, expected)
        return
    try:
        yield from _compare_values("", _parse(path, found), _parse(path, expected))
    except (ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        yield _Mismatch("", "an unreadable file", "a readable one")


def _parse(path: Path, content: bytes) -> object:
    if path.suffix == ".json":
        return json.loads(content)
    return pl.read_parquet(io.BytesIO(content)).to_dicts()


def _text_mismatch(found: bytes, expected: bytes) -> _Mismatch:
    """The line of the first byte that differs, with an excerpt of each text around it."""
    pairs = enumerate(itertools.zip_longest(found, expected))
    offset = next(index for index, (ours, theirs) in pairs if ours != theirs)
    around = slice(max(0, offset - _EXCERPT_LENGTH), offset + _EXCERPT_LENGTH)
    line = len(found[: offset + 1].splitlines())
    return _Mismatch(
        f"line {line}",
        repr(found[around].decode(errors="ignore")),
        repr(expected[around].decode(errors="ignore")),
    )


def _compare_values(where: str, found: object, expected: object) -> Iterator[_Mismatch]:
    if isinstance(found, dict) and isinstance(expected, dict):
        for key in expected | found:
            pair = found.get(key, _ABSENT), expected.get(key, _ABSENT)
            yield from _compare_values(f"{where}.{key}", *pair)
    elif isinstance(found, list) and isinstance(expected, list):
        for index, pair in enumerate(itertools.zip_longest(found, expected, fillvalue=_ABSENT)):
            yield from _compare_values(f"{where}[{index}]", *pair)
    elif not _are_equal(found, expected):
        yield _Mismatch(where, _excerpt(found), _excerpt(expected))


def _are_equal(found: object, expected: object) -> bool:
    if isinstance(found, float) and isinstance(expected, float):
        return math.isclose(found, expected, abs_tol=_TOLERANCE)
    return found == expected


def _excerpt(value: object) -> str:
    if value is _ABSENT:
        return _NOTHING
    return json.dumps(value, default=str, ensure_ascii=False)[: 2 * _EXCERPT_LENGTH]
