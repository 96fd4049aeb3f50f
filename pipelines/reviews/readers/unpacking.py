"""Reading a file's bytes and decompressing gzip, within the limits on size."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import FileLimits

_GZIP_SIGNATURE = b"\x1f\x8b"
_CHUNK_BYTES = 2**24


def read_content(path: Path) -> tuple[bytes, bool]:
    """A file's decompressed content, and whether it was gzipped."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            if size > limits.MAX_FILE_BYTES:
                raise InputError(f"{path} is over the size limit of {_size_limit()}; split it.")
            if size:
                content = file.read()
            else:  # A pipe has no size, so it is measured as it is read.
                content = b"".join(read_chunks(file, str(path), packed=limits.MAX_FILE_BYTES))
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}); check its permissions."
        ) from error
    gzipped = content.startswith(_GZIP_SIGNATURE)
    try:
        for _ in range(2):  # Some browsers compress a download that is compressed already.
            if content.startswith(_GZIP_SIGNATURE):
                stream = gzip.GzipFile(fileobj=io.BytesIO(content))
                content = b"".join(read_chunks(stream, str(path), packed=size or len(content)))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path} is a damaged or incomplete gzip file; download it again."
        ) from error
    return content, gzipped


def limits_for(path: Path, content: bytes) -> FileLimits:
    """The limits of a file with this content. A pipe has no size, and counts as uncompressed."""
    return FileLimits(str(path), packed=path.stat().st_size or len(content), unpacked=len(content))


def read_chunks(stream: IO[bytes] | gzip.GzipFile, source: str, packed: int) -> Iterator[bytes]:
    """Read a stream in chunks, so that too much content is refused before it is all in memory."""
    size = 0
    while True:
        chunk = stream.read(_CHUNK_BYTES)
        if not chunk:
            return
        size += len(chunk)
        check_unpacked(source, size, packed)
        yield chunk


def check_unpacked(source: str, size: int, packed: int) -> None:
    """Refuse a file that decompresses to too much, in total or for its size on disk."""
    expansion_limits = (
        (limits.MAX_BYTES_AT_ANY_EXPANSION, limits.MAX_EXPANSION),
        (limits.LARGE_BYTES, limits.MAX_LARGE_EXPANSION),
    )
    for applies_above, factor in expansion_limits:
        if size > max(applies_above, factor * packed):
            raise InputError(
                f"{source} decompresses past the limit of {factor} times its size, which reviews "
                "never do; check where it came from, remove any long value that it repeats, or "
                "save it as plain CSV."
            )
    if size > limits.MAX_FILE_BYTES:
        raise InputError(f"{source} decompresses past the size limit of {_size_limit()}; split it.")


def _size_limit() -> str:
    return f"{limits.MAX_FILE_BYTES / 2**30:g} GiB"
