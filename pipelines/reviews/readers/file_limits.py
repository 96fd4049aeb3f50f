"""Limits on the rows, lines and values of one file, so that a small file is never a large job."""

from dataclasses import dataclass

from pipelines.config import limits
from pipelines.errors import InputError


@dataclass(frozen=True)
class FileLimits:
    """The limits of one file, which grow with its size."""

    source: str
    packed: int
    """The file's size on disk, in bytes."""
    unpacked: int
    """The file's size once decompressed, in bytes."""

    def check(self, count: int, limit: limits.CountLimit) -> None:
        """Refuse the file if it has more of something than its size allows."""
        size = min(self.unpacked, limits.USUAL_EXPANSION * self.packed)
        allowed = max(limit.in_any_file, size // limit.bytes_each)
        if count > allowed:
            raise InputError(
                f"{self.source} has more {limit.counted} than the limit of {allowed:,} for a file "
                f"of its size; {limit.cure}."
            )

    def check_rows(self, count: int) -> None:
        if count > limits.MAX_ROWS:
            raise InputError(
                f"{self.source} has more rows than the limit of {limits.MAX_ROWS:,}; split it."
            )
        self.check(count, limits.ROWS)

    def split_lines(self, utf8: bytes) -> list[bytes]:
        """Split content into lines, with their ends, after checking that there are not too many."""
        line_ends = utf8.count(b"\n")
        if b"\r" in utf8:
            line_ends += utf8.count(b"\r") - utf8.count(b"\r\n")
        self.check(line_ends, limits.LINES)
        return utf8.splitlines(keepends=True)
