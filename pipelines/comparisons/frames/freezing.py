"""Making and dropping frames.

A frame is built in a draft folder and then renamed, so it appears whole. Its version number is
never used again.
"""

import contextlib
import datetime as dt
import platform
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path

import polars as pl

from pipelines.audits.retrieval.archive import newest_audit
from pipelines.audits.retrieval.collection import Collection
from pipelines.audits.retrieval.seeding import seed_concepts
from pipelines.audits.retrieval.subjects import FrozenRetrieval, frozen_retrieval_path
from pipelines.config.settings import METHOD_VERSION
from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.method.labels.codebook import Codebook, build_codebook, labels_of
from pipelines.reviews.corpus import FACTS, LABELS, Catalogue, Corpus
from pipelines.reviews.insufficient import no_question, too_few_reviews, uncovered_window
from pipelines.reviews.selection import Selection
from pipelines.reviews.split import split
from pipelines.scoring.frame import (
    CODEBOOK,
    NAME,
    REAL_ANSWERS,
    SNAPSHOT,
    Configuration,
    Fixed,
    Frame,
    FrameManifest,
    checksum,
    frames_of,
)
from pipelines.scoring.real_answers import count_real_answers
from pipelines.store.files import as_parquet, write_atomically, write_document, write_immutable
from pipelines.store.store import AudienceStore, Manifest, Store

_COLUMNS = (*FACTS, "review_id", "title", "text", "app_version", "country", "language")
_LIBRARIES = (
    "hindcast",
    "dagster",
    "duckdb",
    "numpy",
    "polars",
    "pystemmer",
    "scipy",
    "tokenizers",
    "wordllama",
)

FrameWriter = Callable[[Store], dict[str, Fixed]]
"""Writes a frame's files into a draft store, and returns each audience's fixed settings."""


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME, name) or name in (SNAPSHOT, "live"):
        raise InputError(
            f"A frame cannot be called {name!r}; use up to 64 lower-case letters, digits, dots, "
            f"hyphens and underscores, and neither live nor {SNAPSHOT}."
        )
    return name


def freeze(
    store: Store,
    name: str,
    write_files: FrameWriter,
    now: dt.datetime,
    configuration: Configuration | None = None,
) -> tuple[Frame, bool]:
    """Make the next version of a frame. Returns the frame, and whether it is new.

    If nothing differs from the newest version of that name, that version is returned.
    """
    with store.lock("frames"), _draft_folder(store) as draft:
        write_document(draft / "store.json", Manifest(simulated=store.manifest.simulated))
        audiences = write_files(Store(draft))
        for cache in draft.glob("audiences/*/derived"):
            shutil.rmtree(cache)
        files = [path for path in sorted(draft.rglob("*")) if path.is_file()]
        manifest = FrameManifest(
            name=name,
            version=_next_version(store, name),
            kind="snapshot" if name == SNAPSHOT else "frozen",
            frozen_at=now.replace(microsecond=0),
            audiences=audiences,
            files={path.relative_to(draft).as_posix(): checksum(path) for path in files},
            versions=_software_versions(),
            configuration=configuration,
        )
        earlier = frames_of(store, name)
        if earlier and _has_same_content(earlier[-1], manifest) and _is_intact(earlier[-1]):
            return earlier[-1], False
        write_document(Frame(draft).manifest_path, manifest)
        (store.frames / name).mkdir(exist_ok=True)
        return Frame(draft.rename(store.frames / name / str(manifest.version))), True


def drop(store: Store, frame: Frame) -> None:
    """Delete a frame. Its folder stays, empty, so that no later version takes its number."""
    with store.lock("frames"), store.removing_from_site():
        # Whoever was given a pack still has it, so the record of each export is kept.
        for audience_store in frame.store.audience_stores():
            folder = store.for_audience(audience_store.audience).framed_packs
            for pack in audience_store.packs.glob("[!.]*.json"):
                write_atomically(folder / f"{frame.label}-{pack.name}", pack.read_bytes())
        frame.manifest_path.unlink()
        for path in frame.root.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def from_live(evaluations: Mapping[str, Evaluation], private: set[str]) -> FrameWriter:
    """A writer that freezes the live reviews of these audiences."""

    def write_files(draft: Store) -> dict[str, Fixed]:
        for name in private.intersection(evaluations):
            write_atomically(draft.for_audience(name).private, b"")
        return {
            name: _freeze_audience(evaluations[name], draft.for_audience(name))
            for name in sorted(evaluations)
        }

    return write_files


def from_frame(frame: Frame, audiences: Sequence[str], private: set[str]) -> FrameWriter:
    """A writer that copies these audiences from another frame."""

    def write_files(draft: Store) -> dict[str, Fixed]:
        frame.check()
        folders = tuple(f"audiences/{name}/" for name in audiences)
        for path in frame.manifest.files:
            if path.startswith(folders):
                write_atomically(draft.root / path, (frame.root / path).read_bytes())
        for name in private.intersection(audiences):
            write_atomically(draft.for_audience(name).private, b"")
        return {name: frame.manifest.audiences[name] for name in sorted(audiences)}

    return write_files


def _freeze_audience(live: Evaluation, target: AudienceStore) -> Fixed:
    """Write one audience's reviews, labels, codebook, real answers and retrieval concepts."""
    method = live.method
    with live.locked():
        sides = split(live.corpus, live.windows)
        shortage = uncovered_window(sides)
        if shortage:
            raise RefusalError(shortage.reason)
        if min(len(sides.training), len(sides.heldout)) < method.questions.min_answers:
            raise RefusalError(too_few_reviews(sides, method).reason)
        codebook = build_codebook(sides.training, method)
        real = count_real_answers(sides.heldout, codebook, method.questions)
        if not real.answers:
            raise RefusalError(no_question(sides.heldout, method).reason)
        rows = pl.concat([sides.training.rows, sides.heldout.rows])
        both_sides = Selection(live.corpus, rows, live.windows)
        reviews = live.corpus.fetch(both_sides.rows, *_COLUMNS)
        batch = write_immutable(target.batches, as_parquet(reviews), ".parquet")
        write_atomically(target.frozen / LABELS, as_parquet(labels_of(both_sides, codebook)))
    scale = live.corpus.catalogue.scale
    catalogue = Catalogue(batches=(batch,), lowest_rating=scale[0], highest_rating=scale[-1])
    write_document(target.catalogue, catalogue)
    write_document(target.frozen / CODEBOOK, codebook)
    write_document(target.frozen / REAL_ANSWERS, real)
    collection = Collection.of(split(Corpus(target, catalogue), live.windows).training)
    write_document(
        frozen_retrieval_path(target), _freeze_retrieval(live.audience_store, codebook, collection)
    )
    settings = {name: getattr(method, name) for name in Fixed.model_fields if name != "as_of"}
    return Fixed(as_of=live.as_of, **settings)


def _freeze_retrieval(
    live: AudienceStore, codebook: Codebook, collection: Collection
) -> FrozenRetrieval:
    """The concepts of the newest retrieval audit, with its judgements of the frame's reviews.

    An audience that has no audit gets seeded concepts, which nobody has judged.
    """
    newest = newest_audit(live)
    if newest is None:
        return FrozenRetrieval(concepts=seed_concepts(codebook.themes, collection), judgements=None)
    judgements = None
    if newest.judgements:
        keys = set(collection.keys)
        grades = {}
        for concept, judged in newest.judgements.grades.items():
            grades[concept] = {key: judged[key] for key in sorted(keys.intersection(judged))}
        if any(grades.values()):
            judgements = newest.judgements.model_copy(update={"grades": grades})
    return FrozenRetrieval(concepts=newest.audit.concepts, judgements=judgements)


def _next_version(store: Store, name: str) -> int:
    used = [int(path.name) for path in (store.frames / name).glob("*") if path.name.isdecimal()]
    return max(used, default=0) + 1


def _software_versions() -> dict[str, str]:
    libraries = {library: metadata.version(library) for library in _LIBRARIES}
    return {"python": platform.python_version(), "method": str(METHOD_VERSION), **libraries}


def _has_same_content(frame: Frame, manifest: FrameManifest) -> bool:
    fields = {"audiences", "files", "configuration", "erased"}
    if manifest.configuration:  # A snapshot's runs of record also depend on the software.
        fields.add("versions")
    return frame.manifest.model_dump(include=fields) == manifest.model_dump(include=fields)


def _is_intact(frame: Frame) -> bool:
    try:
        frame.check()
    except InputError:
        return False
    return True


@contextlib.contextmanager
def _draft_folder(store: Store) -> Iterator[Path]:
    draft = store.frames / ".draft"
    shutil.rmtree(draft, ignore_errors=True)  # A killed command may have left one.
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
