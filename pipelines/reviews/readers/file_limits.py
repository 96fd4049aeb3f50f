"""How many rows, lines and values one file may hold, so that a small file never becomes a large job."""

from dataclasses import dataclass

from pipelines.config import limits
from pipelines.errors import InputError


@dataclass(frozen=True)
class Allowance:
    """The limits of one file, which follow from its size in bytes on disk and decompressed."""

    source: str
    packed: int
    unpacked: int

    def check(self, count: int, limit: limits.CountLimit) -> None:
        """Refuse the file if it has more of something than its size allows."""
        size = min(self.unpacked, limits.USUAL_EXPANSION * self.packed)
        most = max(limit.in_any_file, size // limit.bytes_each)
        if count > most:
            raise InputError(
                f"{self.source} has more {limit.counted} than the limit of {most:,} for a file of its size; "
                f"{limit.cure}."
            )

    def check_rows(self, count: int) -> None:
        if count > limits.MAX_ROWS:
            raise InputError(
                f"{self.source} has more rows than the limit of {limits.MAX_ROWS:,}; split it."
            )
        self.check(count, limits.ROWS)

    def split_lines(self, utf8: bytes) -> list[bytes]:
        """The lines with their ends, which are counted before any line is held."""
        ends = utf8.count(b"\n")
        if b"\r" in utf8:
            ends += utf8.count(b"\r") - utf8.count(b"\r\n")
        self.check(ends, limits.LINES)
        return utf8.splitlines(keepends=True)
