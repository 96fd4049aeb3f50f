"""A file's bytes, within the limits on size."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import Allowance

_GZIP = b"\x1f\x8b"
_PIECE = 2**24


def read_content(path: Path) -> tuple[bytes, bool]:
    """The content, and whether it was gzipped."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            if size > limits.MAX_FILE_BYTES:
                raise InputError(
                    f"{path} is over the size limit of {_size(limits.MAX_FILE_BYTES)}; split it."
                )
            content = (
                file.read()
                if size
                else b"".join(pieces(file, str(path), packed=limits.MAX_FILE_BYTES))
            )
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}); check its permissions."
        ) from error
    gzipped = content.startswith(_GZIP)
    try:
        for _ in range(2):  # Some browsers compress a download that is compressed already.
            if content.startswith(_GZIP):
                content = b"".join(
                    pieces(
                        gzip.GzipFile(fileobj=io.BytesIO(content)), str(path), size or len(content)
                    )
                )
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path} is a damaged or incomplete gzip file; download it again."
        ) from error
    return content, gzipped


def allowance_of(path: Path, content: bytes) -> Allowance:
    """The limits of a file with this content. A pipe has no size on disk, and counts as not compressed."""
    return Allowance(str(path), packed=path.stat().st_size or len(content), unpacked=len(content))


def pieces(stream: IO[bytes] | gzip.GzipFile, source: str, packed: int) -> Iterator[bytes]:
    """A stream's content, a piece at a time, so that too much of it is refused before it is held."""
    size = 0
    while piece := stream.read(_PIECE):
        size += len(piece)
        check_unpacked(source, size, packed)
        yield piece


def check_unpacked(source: str, size: int, packed: int) -> None:
    """Refuse a file that decompresses to too much, in all or for its size on disk."""
    expansions = (
        (limits.MAX_BYTES_AT_ANY_EXPANSION, limits.MAX_EXPANSION),
        (limits.LARGE_BYTES, limits.MAX_LARGE_EXPANSION),
    )
    for above, times in expansions:
        if size > max(above, times * packed):
            raise InputError(
                f"{source} decompresses past the limit of {times} times its size, which reviews never do; check "
                "where it came from, remove any long value that it repeats, or save it as plain CSV."
            )
    if size > limits.MAX_FILE_BYTES:
        raise InputError(
            f"{source} decompresses past the size limit of {_size(limits.MAX_FILE_BYTES)}; split it."
        )


def _size(count: int) -> str:
    return f"{count / 2**30:g} GiB"
