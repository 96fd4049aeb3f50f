"""Limits on input, shared by the command line, the settings and the readers.

The command line imports this file at start-up, so it must import nothing slow.
"""

import datetime as dt
from typing import NamedTuple

EARLIEST = dt.date(1995, 1, 1)
"""Anything older is a placeholder, such as the Unix epoch, and not the time of a review."""

MAX_TEST_DAYS = 3650
MAX_EARLIER_WINDOWS = 100

MAX_FILE_BYTES = 2 * 2**30
"""A file's size on disk, and again once decompressed. A million reviews take about a tenth."""

MAX_EXPANSION = 200
MAX_BYTES_AT_ANY_EXPANSION = 64 * 2**20
"""A compressed file is refused as soon as it has unpacked to more than both this many bytes and
`MAX_EXPANSION` times its size. Real text expands by 3 to 30 times."""

MAX_LARGE_EXPANSION = 50
LARGE_BYTES = 512 * 2**20
"""Past this many unpacked bytes, which take gigabytes of memory to load, the limit on expansion
falls to `MAX_LARGE_EXPANSION`."""

MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000
MAX_COLUMNS_WITH_BLANKS = 16_384
"""Excel may save a row with a separator for every column that it has."""

MAX_LINE_BYTES = 4 * 2**20
"""The longest line of a CSV file. The longest review takes a tenth of this."""

MAX_SHEET_CELLS = 50_000_000
MAX_NESTING = 64
MAX_REVIEW_LENGTH = 100_000
MAX_MEAN_REVIEW_LENGTH = 4_000
MAX_CHARACTERS_AT_ANY_MEAN = 5_000_000
"""A file with more characters than this is refused if its reviews also average more than
`MAX_MEAN_REVIEW_LENGTH`. Real reviews average 100 to 1,500 characters."""


class CountLimit(NamedTuple):
    """A limit on how many of something, such as rows, a file may have.

    Any file may have `in_any_file` of them, and a large file may have one for every `bytes_each`
    bytes. Time and memory follow these counts, so a file of tiny rows or values costs far more
    than a file of reviews of the same size.
    """

    counted: str
    in_any_file: int
    bytes_each: int
    cure: str = "split it"


ROWS = CountLimit("rows", 2_000_000, 100)
LINES = CountLimit("lines", 10_000_000, 20, "remove its blank lines, or split it")
CELLS = CountLimit("cells", 50_000_000, 4, "remove its empty rows and unused columns, or split it")
VALUES = CountLimit("values", 20_000_000, 12, "remove its unused fields, or split it")
JSON_OBJECTS = CountLimit(
    "JSON objects and lists", 4_000_000, 32, "remove its unused fields, or split it"
)

USUAL_EXPANSION = 10
"""For a `CountLimit`, a compressed file counts as at most this many times its size on disk."""
