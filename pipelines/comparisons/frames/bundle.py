"""Writing a snapshot to one file, and restoring it.

A bundle is a ZIP archive. Its comment, the seal, is the SHA-256 of every byte before it.
"""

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

from pipelines.audits.retrieval.subjects import FrozenRetrieval, frozen_retrieval_path
from pipelines.comparisons.frames.record import (
    record_ids,
    record_store,
    run_of_record,
    scores_follow_from_counts,
    settings_toml,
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
_SEAL_BYTES = 64
_LARGEST_MANIFEST = 64 * 2**20
_AUDIENCE = "audiences/[a-z0-9][a-z0-9_-]{0,63}"
_HASH = "[0-9a-f]{20}"
_ALLOWED_PATHS = re.compile(
    r"(frame|store|record)\.json"
    rf"|record/{_AUDIENCE}/runs/{_HASH}\.json"
    rf"|{_AUDIENCE}/(private|reviews\.json)"
    rf"|{_AUDIENCE}/reviews/{_HASH}\.parquet"
    rf"|{_AUDIENCE}/frozen/[a-z_]+\.(json|parquet)"
    rf"|{_AUDIENCE}/replies/[0-9a-f]{{2}}/{_HASH}\.json"
)
"""Every path that a bundle may hold. None of them can lead out of the bundle's folder."""
_UNREADABLE_ARCHIVE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    NotImplementedError,
    RuntimeError,
    ValidationError,
)


class BundleFormat(Document):
    """The one field of a manifest that is read first, to recognise a newer format."""

    format: int = FORMAT


class BundledFile(Document):
    sha256: str
    bytes: int


class Dataset(Leakage):
    """What a manifest says about one audience's run of record."""

    audience: str
    as_of: dt.date
    slice: Slice
    run_id: str
    ndam: float

    @classmethod
    def of(cls, run: Run) -> "Dataset":
        return cls(**dict(run), ndam=run.summary.ndam["audience"])

    def describes(self, run: Run) -> bool:
        """Whether this agrees with a run, apart from leakage, which is judged at each reading."""
        leakage = set(Leakage.model_fields)
        return self.model_dump(exclude=leakage) == Dataset.of(run).model_dump(exclude=leakage)


class BundleManifest(BundleFormat):
    bundle_id: str
    name: str
    frozen_at: dt.datetime
    datasets: list[Dataset]
    configuration: Configuration | None
    versions: dict[str, str]
    files: dict[str, BundledFile]


def write_bundle(frame: Frame, path: Path) -> BundleManifest:
    """Write a snapshot with the model's stored replies, so that running it again needs no call."""
    frame.check()
    runs = _runs_of_record(frame)
    extra_paths = [
        frame.manifest_path,
        frame.root / "record.json",
        *sorted(frame.root.glob("audiences/*/replies/*/[!.]*")),
        *(record_store(frame, run.audience).runs / f"{run.run_id}.json" for run in runs),
    ]
    names = list(frame.manifest.files)
    names += [extra.relative_to(frame.root).as_posix() for extra in extra_paths]
    manifest = BundleManifest(
        **frame.manifest.model_dump(include={"frozen_at", "configuration", "versions"}),
        bundle_id=frame.id,
        name=frame.label,
        datasets=[Dataset.of(run) for run in runs],
        files={name: _describe_file(frame.root / name) for name in names},
    )
    draft = path.with_name(f".{path.name}.draft")
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr("manifest.json", manifest.model_dump_json(indent=2))
            for name in names:
                archive.write(frame.root / name, name)
            archive.comment = bytes(_SEAL_BYTES)
        seal(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return manifest


def _describe_file(path: Path) -> BundledFile:
    return BundledFile(sha256=checksum(path), bytes=path.stat().st_size)


def _runs_of_record(frame: Frame) -> list[Run]:
    runs = [run_of_record(frame, audience) for audience in frame.audiences()]
    return [run for run in runs if run]


def seal(path: Path) -> None:
    """Overwrite the archive's placeholder comment with its checksum."""
    content = _compute_seal(path)
    with path.open("r+b") as file:
        file.seek(-_SEAL_BYTES, os.SEEK_END)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def restore(path: Path, home: Home, now: dt.datetime) -> tuple[Frame, BundleManifest]:
    """Restore a bundle into an empty home. Nothing is left there unless all of it is sound."""
    draft = home.root / ".restoring"
    is_new_home = not home.root.exists()
    if not path.is_file():
        raise InputError(
            f"{path} is not a file; give the bundle that `hindcast frame snapshot` wrote."
        )
    if not is_new_home and any(each != draft for each in home.root.iterdir()):
        raise InputError(
            f"{home.root} is not empty, and a snapshot must not mix with it; "
            "give a new folder with --home."
        )
    shutil.rmtree(draft, ignore_errors=True)
    try:
        frame = Frame(draft / "unpacked")
        manifest = _unpack(path, frame.root)
        _check_frame(frame, manifest, path)
        datasets = [Dataset.of(run) for run in _runs_of_record(frame)]
        manifest = manifest.model_copy(update={"datasets": datasets})
        write_document(draft / "store.json", Manifest(simulated=frame.store.manifest.simulated))
        write_document(
            frame.root / "restored.json",
            Restored(at=now.replace(microsecond=0), host=socket.gethostname(), home=str(home.root)),
        )
        version, configuration = str(frame.manifest.version), frame.manifest.configuration
        snapshots = Store(draft).frames / SNAPSHOT
        snapshots.mkdir(parents=True)
        frame.root.rename(snapshots / version)
        settings = settings_toml(configuration) if configuration else ""
        write_atomically(home.settings, settings.encode())
        draft.rename(home.store)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new_home:
            with contextlib.suppress(OSError):  # The home is empty only after a refusal.
                home.root.rmdir()
    return Frame(Store(home.store).frames / SNAPSHOT / version), manifest


def _unpack(path: Path, folder: Path) -> BundleManifest:
    """Extract a bundle's files, checking its seal and the checksum of each."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _SEAL_BYTES))
        if file.read() != _compute_seal(path):
            raise _refusal(path, "it does not fit its checksum, so it is damaged or is no snapshot")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive, path)
            folder.mkdir(parents=True)
            if sum(each.bytes for each in manifest.files.values()) > shutil.disk_usage(folder).free:
                raise InputError(
                    f"{path} needs more space than {folder.parent.parent} has; give another --home."
                )
            for name, listed in manifest.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                # Copying the bytes means that no member can become a link.
                with archive.open(name) as source, (folder / name).open("xb") as target:
                    shutil.copyfileobj(source, target)
                if checksum(folder / name) != listed.sha256:
                    raise _refusal(path, f"its {name} does not fit the manifest")
    except _UNREADABLE_ARCHIVE:
        raise _refusal(path, "its archive or manifest cannot be read") from None
    return manifest


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> BundleManifest:
    """Read the manifest, and check that it lists exactly the archive's files, at allowed paths."""
    if archive.getinfo("manifest.json").file_size > _LARGEST_MANIFEST:
        raise _refusal(path, "its manifest is too large")
    content = archive.read("manifest.json")
    if BundleFormat.model_validate_json(content).format > FORMAT:
        raise InputError(f"{path} is from a newer Hindcast; upgrade this one.")
    manifest = BundleManifest.model_validate_json(content)
    members = sorted(
        (each.filename, each.file_size)
        for each in archive.infolist()
        if each.filename != "manifest.json"
    )
    member_names = [name for name, _ in members]
    for name in (*manifest.files, *member_names):
        if not _ALLOWED_PATHS.fullmatch(name):
            raise _refusal(
                path,
                f"it has the path {name[:80]!r}, which no snapshot has and may lead outside "
                "the home",
            )
    if members != sorted((name, listed.bytes) for name, listed in manifest.files.items()):
        raise _refusal(path, "its files are not those of its manifest")
    return manifest


def _check_frame(frame: Frame, manifest: BundleManifest, path: Path) -> None:
    """Refuse an unpacked frame unless it is whole, readable and as its manifest describes it."""
    try:
        if not _matches_manifest(frame, manifest):
            raise _refusal(path, "its frame is not that of its manifest")
        frame.check()
        for audience, run_id in record_ids(frame).items():
            _check_audience(frame, audience, run_id, manifest, path)
    except InputError as error:
        if str(error).startswith(str(path)):  # The error already names the bundle.
            raise
        raise _refusal(path, "one of its files is missing or unreadable") from None


def _matches_manifest(frame: Frame, manifest: BundleManifest) -> bool:
    own = frame.manifest
    return (
        (own.kind, own.name, frame.id) == ("snapshot", SNAPSHOT, manifest.bundle_id)
        and sorted(each.audience for each in manifest.datasets) == sorted(own.audiences)
        and set(own.files) <= set(manifest.files)
        and set(record_ids(frame)) == set(own.audiences)
    )


def _check_audience(
    frame: Frame, audience: str, run_id: str, manifest: BundleManifest, path: Path
) -> None:
    """Check one audience's files and run, including the file names that its documents hold."""
    audience_store = frame.store.for_audience(audience)
    batches = read_catalogue(audience_store).batches
    needed = {f"audiences/{audience}/reviews/{batch}" for batch in batches}
    needed.add(f"audiences/{audience}/frozen/{LABELS}")
    if not batches or not needed.issubset(frame.manifest.files):
        raise _refusal(path, f"the reviews of {audience} are not among its files")
    run = run_of_record(frame, audience) if re.fullmatch(_HASH, run_id) else None
    if not (run and run.audience == audience and run.slice.bundle_id == frame.id):
        raise _refusal(path, f"the run of {audience} is not of this snapshot")
    is_listed = any(dataset.describes(run) for dataset in manifest.datasets)
    if not (is_listed and scores_follow_from_counts(run)):
        raise _refusal(path, f"the figures of {audience} do not follow from its counts")
    # Reading each remaining document raises an error if it is damaged.
    frame.codebook(audience)
    frame.real_answers(audience)
    read_document(frozen_retrieval_path(audience_store), FrozenRetrieval)


def _compute_seal(path: Path) -> bytes:
    hashed = hashlib.sha256()
    remaining = path.stat().st_size - _SEAL_BYTES
    with path.open("rb") as file:
        while remaining > 0:
            chunk = file.read(min(remaining, 2**20))
            if not chunk:
                break
            hashed.update(chunk)
            remaining -= len(chunk)
    return hashed.hexdigest().encode()


def _refusal(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is refused, and nothing was restored: {cause}; get another copy of it."
    )
