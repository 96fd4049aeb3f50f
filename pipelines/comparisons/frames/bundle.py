"""A snapshot as one file: a ZIP archive whose comment is the SHA-256 of every byte before it."""

import contextlib
import datetime as dt
import hashlib
import os
import re
import shutil
import socket
import zipfile
import zlib
from pathlib import Path

from pydantic import ValidationError

from pipelines.audits.retrieval.subjects import Bench, bench_path
from pipelines.comparisons.frames.record import (
    as_settings,
    holds_together,
    record_ids,
    record_shelf,
    run_of_record,
)
from pipelines.config.home import Home
from pipelines.errors import InputError
from pipelines.reviews.corpus import LABELS, read_catalogue
from pipelines.scoring.frame import SNAPSHOT, Configuration, Frame, checksum
from pipelines.scoring.leakage import Leakage
from pipelines.scoring.run import Run
from pipelines.scoring.slices import Restored, Slice
from pipelines.store.files import Document, read_document, write_atomically, write_document
from pipelines.store.store import Manifest, Store

FORMAT = 1
_SEAL = 64
_LARGEST_MANIFEST = 64 * 2**20
_AUDIENCE, _HASH = "audiences/[a-z0-9][a-z0-9_-]{0,63}", "[0-9a-f]{20}"
_PATHS = re.compile(
    rf"(frame|store|record)\.json|record/{_AUDIENCE}/runs/{_HASH}\.json|{_AUDIENCE}/(private|reviews\.json"
    rf"|reviews/{_HASH}\.parquet|frozen/[a-z_]+\.(json|parquet)|replies/[0-9a-f]{{2}}/{_HASH}\.json)"
)
"""All that a bundle may hold. None of these can lead out of its folder."""


class BundleFormat(Document):
    format: int = FORMAT


class Packed(Document):
    sha256: str
    bytes: int


class Dataset(Leakage):
    audience: str
    as_of: dt.date
    slice: Slice
    run_id: str
    ndam: float

    @classmethod
    def of(cls, run: Run) -> "Dataset":
        return cls(**dict(run), ndam=run.summary.ndam["audience"])

    def describes(self, run: Run) -> bool:
        """Leakage is left out, since it is judged from the run whenever that is read."""
        leakage = set(Leakage.model_fields)
        return self.model_dump(exclude=leakage) == Dataset.of(run).model_dump(exclude=leakage)


class BundleManifest(BundleFormat):
    bundle_id: str
    name: str
    frozen_at: dt.datetime
    datasets: list[Dataset]
    configuration: Configuration | None
    versions: dict[str, str]
    files: dict[str, Packed]


def write_bundle(frame: Frame, path: Path) -> BundleManifest:
    """With the model's stored replies, by which its figures can be made again without a call."""
    frame.check()
    runs = _runs_of_record(frame)
    extras = [
        frame.manifest_path,
        frame.root / "record.json",
        *sorted(frame.root.glob("audiences/*/replies/*/[!.]*")),
    ]
    extras += [record_shelf(frame, run.audience).runs / f"{run.run_id}.json" for run in runs]
    names = [*frame.manifest.files, *(each.relative_to(frame.root).as_posix() for each in extras)]
    manifest = BundleManifest(
        **frame.manifest.model_dump(include={"frozen_at", "configuration", "versions"}),
        bundle_id=frame.id,
        name=frame.label,
        datasets=[Dataset.of(run) for run in runs],
        files={
            name: Packed(
                sha256=checksum(frame.root / name), bytes=(frame.root / name).stat().st_size
            )
            for name in names
        },
    )
    draft = path.with_name(f".{path.name}.draft")
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("manifest.json", manifest.model_dump_json(indent=2))
            for name in names:
                archive.write(frame.root / name, name)
            archive.comment = bytes(_SEAL)
        seal(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return manifest


def _runs_of_record(frame: Frame) -> list[Run]:
    return [run for audience in frame.audiences() if (run := run_of_record(frame, audience))]


def seal(path: Path) -> None:
    content = _seal_of(path)
    with path.open("r+b") as file:
        file.seek(-_SEAL, os.SEEK_END)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def restore(path: Path, home: Home, now: dt.datetime) -> tuple[Frame, BundleManifest]:
    """Nothing is left in the home unless all of the bundle is sound."""
    draft, made = home.root / ".restoring", not home.root.exists()
    if not path.is_file():
        raise InputError(
            f"{path} is not a file; give the bundle that `hindcast frame snapshot` wrote."
        )
    if not made and any(each != draft for each in home.root.iterdir()):
        raise InputError(
            f"{home.root} is not empty, and a snapshot must not mix with it; give a new folder with --home."
        )
    shutil.rmtree(draft, ignore_errors=True)
    try:
        manifest = _unpack(path, unpacked := draft / "unpacked")
        frame = _inspected(Frame(unpacked), manifest, path)
        manifest = manifest.model_copy(
            update={"datasets": [Dataset.of(run) for run in _runs_of_record(frame)]}
        )
        write_document(draft / "store.json", Manifest(simulated=frame.store.manifest.simulated))
        write_document(
            unpacked / "restored.json",
            Restored(at=now.replace(microsecond=0), host=socket.gethostname(), home=str(home.root)),
        )
        (Store(draft).frames / SNAPSHOT).mkdir(parents=True)
        version, configuration = str(frame.manifest.version), frame.manifest.configuration
        unpacked.rename(Store(draft).frames / SNAPSHOT / version)
        write_atomically(
            home.settings, as_settings(configuration).encode() if configuration else b""
        )
        draft.rename(home.store)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if made:
            with contextlib.suppress(OSError):  # It is empty only after a refusal.
                home.root.rmdir()
    return Frame(Store(home.store).frames / SNAPSHOT / version), manifest


def _unpack(path: Path, folder: Path) -> BundleManifest:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _SEAL))
        if file.read() != _seal_of(path):
            raise _refused(path, "it does not fit its checksum, so it is damaged or is no snapshot")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(archive, path)
            folder.mkdir(parents=True)
            if sum(each.bytes for each in manifest.files.values()) > shutil.disk_usage(folder).free:
                raise InputError(
                    f"{path} needs more space than {folder.parent.parent} has; give another --home."
                )
            for name, packed in manifest.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (
                    archive.open(name) as source,
                    (folder / name).open("xb") as target,
                ):  # Bytes, and never a link.
                    shutil.copyfileobj(source, target)
                if checksum(folder / name) != packed.sha256:
                    raise _refused(path, f"its {name} does not fit the manifest")
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        NotImplementedError,
        RuntimeError,
        ValidationError,
    ):
        raise _refused(path, "its archive or manifest cannot be read") from None
    return manifest


def _manifest(archive: zipfile.ZipFile, path: Path) -> BundleManifest:
    if archive.getinfo("manifest.json").file_size > _LARGEST_MANIFEST:
        raise _refused(path, "its manifest is too large")
    content = archive.read("manifest.json")
    if BundleFormat.model_validate_json(content).format > FORMAT:
        raise InputError(f"{path} is from a newer Hindcast; upgrade this one.")
    manifest = BundleManifest.model_validate_json(content)
    members = sorted(
        (each.filename, each.file_size)
        for each in archive.infolist()
        if each.filename != "manifest.json"
    )
    for name in (*manifest.files, *(name for name, _ in members)):
        if not _PATHS.fullmatch(name):
            raise _refused(
                path,
                f"it has the path {name[:80]!r}, which no snapshot has and may lead outside the home",
            )
    if members != sorted((name, packed.bytes) for name, packed in manifest.files.items()):
        raise _refused(path, "its files are not those of its manifest")
    return manifest


def _inspected(frame: Frame, manifest: BundleManifest, path: Path) -> Frame:
    """Paths inside its documents are checked too, and each document is read once."""
    try:
        inside = frame.manifest
        whole = (inside.kind, inside.name, frame.id) == ("snapshot", SNAPSHOT, manifest.bundle_id)
        whole &= sorted(each.audience for each in manifest.datasets) == sorted(inside.audiences)
        if not (
            whole
            and set(inside.files) <= set(manifest.files)
            and set(record_ids(frame)) == set(inside.audiences)
        ):
            raise _refused(path, "its frame is not that of its manifest")
        frame.check()
        for audience, run_id in record_ids(frame).items():
            audience_store = frame.store.for_audience(audience)
            named = [f"reviews/{batch}" for batch in read_catalogue(audience_store).batches] + [
                f"frozen/{LABELS}"
            ]
            if not (
                named[1:] and all(f"audiences/{audience}/{name}" in inside.files for name in named)
            ):
                raise _refused(path, f"the reviews of {audience} are not among its files")
            run = run_of_record(frame, audience) if re.fullmatch(_HASH, run_id) else None
            if not (run and run.audience == audience and run.slice.bundle_id == frame.id):
                raise _refused(path, f"the run of {audience} is not of this snapshot")
            if not any(each.describes(run) for each in manifest.datasets) or not holds_together(
                run
            ):
                raise _refused(path, f"the figures of {audience} do not follow from its counts")
            (
                frame.codebook(audience),
                frame.real_answers(audience),
                read_document(bench_path(audience_store), Bench),
            )
    except InputError as error:
        raise (
            error
            if str(error).startswith(str(path))
            else _refused(path, "one of its files is missing or unreadable")
        ) from None
    return frame


def _seal_of(path: Path) -> bytes:
    hashed, left = hashlib.sha256(), path.stat().st_size - _SEAL
    with path.open("rb") as file:
        while left > 0 and (chunk := file.read(min(left, 2**20))):
            hashed.update(chunk)
            left -= len(chunk)
    return hashed.hexdigest().encode()


def _refused(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is refused, and nothing was restored: {cause}; get another copy of it."
    )
