"""Making a frame from today's store. It is built aside and appears whole, under a version that is never used again."""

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
from pipelines.audits.retrieval.subjects import Bench, bench_path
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

Filling = Callable[[Store], dict[str, Fixed]]
"""Writes a frame's files in a draft, and says what is fixed for each audience."""


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME, name) or name in (SNAPSHOT, "live"):
        raise InputError(
            f"A frame cannot be called {name!r}; use up to 64 lower-case letters, digits, dots, hyphens and "
            f"underscores, and neither live nor {SNAPSHOT}."
        )
    return name


def freeze(
    store: Store,
    name: str,
    fill: Filling,
    now: dt.datetime,
    configuration: Configuration | None = None,
) -> tuple[Frame, bool]:
    """The frame, and whether it is new. Where nothing differs from the name's newest version, it is that one."""
    with store.lock("frames"), _draft(store) as draft:
        write_document(draft / "store.json", Manifest(simulated=store.manifest.simulated))
        audiences = fill(Store(draft))
        for cache in draft.glob("audiences/*/derived"):
            shutil.rmtree(cache)
        taken = [
            int(path.name) for path in (store.frames / name).glob("*") if path.name.isdecimal()
        ]
        manifest = FrameManifest(
            name=name,
            version=max(taken, default=0) + 1,
            kind="snapshot" if name == SNAPSHOT else "frozen",
            frozen_at=now.replace(microsecond=0),
            audiences=audiences,
            files={
                path.relative_to(draft).as_posix(): checksum(path)
                for path in sorted(draft.rglob("*"))
                if path.is_file()
            },
            versions={"python": platform.python_version(), "method": str(METHOD_VERSION)}
            | {library: metadata.version(library) for library in _LIBRARIES},
            configuration=configuration,
        )
        content = {"audiences", "files", "configuration", "erased"} | (
            {"versions"} if configuration else set()
        )
        for newest in frames_of(store, name)[-1:]:
            if newest.manifest.model_dump(include=content) == manifest.model_dump(
                include=content
            ) and _is_whole(newest):
                return newest, False
        write_document(Frame(draft).manifest_path, manifest)
        (store.frames / name).mkdir(exist_ok=True)
        return Frame(draft.rename(store.frames / name / str(manifest.version))), True


def drop(store: Store, frame: Frame) -> None:
    """Its folder stays, empty, so that no later version takes its number."""
    with store.lock("frames"), store.removing_from_site():
        for (
            audience_store
        ) in frame.store.audience_stores():  # Whoever was given a pack still has it.
            for pack in audience_store.packs.glob("[!.]*.json"):
                write_atomically(
                    store.for_audience(audience_store.audience).framed_packs
                    / f"{frame.label}-{pack.name}",
                    pack.read_bytes(),
                )
        frame.manifest_path.unlink()
        for path in frame.root.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def from_live(evaluations: Mapping[str, Evaluation], private: set[str]) -> Filling:
    def fill(draft: Store) -> dict[str, Fixed]:
        for name in private.intersection(evaluations):
            write_atomically(draft.for_audience(name).private, b"")
        return {
            name: _fix(each, draft.for_audience(name)) for name, each in sorted(evaluations.items())
        }

    return fill


def from_frame(frame: Frame, audiences: Sequence[str], private: set[str]) -> Filling:
    def fill(draft: Store) -> dict[str, Fixed]:
        frame.check()
        folders = tuple(f"audiences/{name}/" for name in audiences)
        for path in frame.manifest.files:
            if path.startswith(folders):
                write_atomically(draft.root / path, (frame.root / path).read_bytes())
        for name in private.intersection(audiences):
            write_atomically(draft.for_audience(name).private, b"")
        return {name: frame.manifest.audiences[name] for name in sorted(audiences)}

    return fill


def _fix(live: Evaluation, audience_store: AudienceStore) -> Fixed:
    method, least = live.method, live.method.questions.min_answers
    with live.locked():
        sides = split(live.corpus, live.windows)
        if shortage := uncovered_window(sides):
            raise RefusalError(shortage.reason)
        if min(len(sides.training), len(sides.heldout)) < least:
            raise RefusalError(too_few_reviews(sides, method).reason)
        codebook = build_codebook(sides.training, method)
        if not (real := count_real_answers(sides.heldout, codebook, method.questions)).answers:
            raise RefusalError(no_question(sides.heldout, method).reason)
        both = Selection(
            live.corpus, pl.concat([sides.training.rows, sides.heldout.rows]), live.windows
        )
        batch = write_immutable(
            audience_store.batches, as_parquet(live.corpus.fetch(both.rows, *_COLUMNS)), ".parquet"
        )
        write_atomically(audience_store.frozen / LABELS, as_parquet(labels_of(both, codebook)))
    scale = live.corpus.catalogue.scale
    write_document(
        audience_store.catalogue,
        catalogue := Catalogue(batches=(batch,), lowest_rating=scale[0], highest_rating=scale[-1]),
    )
    write_document(audience_store.frozen / CODEBOOK, codebook)
    write_document(audience_store.frozen / REAL_ANSWERS, real)
    searched = Collection.of(split(Corpus(audience_store, catalogue), live.windows).training)
    write_document(bench_path(audience_store), _bench(live.audience_store, codebook, searched))
    return Fixed(
        as_of=live.as_of,
        **{name: getattr(method, name) for name in Fixed.model_fields if name != "as_of"},
    )


def _bench(live: AudienceStore, codebook: Codebook, searched: Collection) -> Bench:
    """Those of the audience's newest audit. Without one, seeded concepts that nobody has judged."""
    if (kept := newest_audit(live)) is None:
        return Bench(concepts=seed_concepts(codebook.themes, searched), judgements=None)
    keys, grades = set(searched.keys), kept.judgements.grades if kept.judgements else {}
    grades = {
        name: {key: each[key] for key in sorted(keys.intersection(each))}
        for name, each in grades.items()
    }
    usable = (
        kept.judgements
        and any(grades.values())
        and kept.judgements.model_copy(update={"grades": grades})
    )
    return Bench(concepts=kept.audit.concepts, judgements=usable or None)


def _is_whole(frame: Frame) -> bool:
    try:
        frame.check()
    except InputError:
        return False
    return True


@contextlib.contextmanager
def _draft(store: Store) -> Iterator[Path]:
    shutil.rmtree(
        draft := store.frames / ".draft", ignore_errors=True
    )  # A killed command may have left one.
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
