"""Bounds that the command line shares with the settings and the reader. It imports nothing heavy."""

import datetime as dt
from typing import NamedTuple

EARLIEST = dt.date(1995, 1, 1)
"""Anything older is a placeholder, such as the Unix epoch, and not the time of a review."""

MAX_TEST_DAYS = 3650

MAX_FILE_BYTES = 2 * 2**30
"""On disk, and again once decompressed. A million reviews take about a tenth of this."""

MAX_EXPANSION = 200
MAX_BYTES_AT_ANY_EXPANSION = 64 * 2**20
"""Text shrinks by 3 to 30 times. Past both of these, a file is refused without unpacking the rest."""

MAX_LARGE_EXPANSION = 50
LARGE_BYTES = 512 * 2**20
"""The same for more bytes, which take gigabytes of memory to load."""

MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000
MAX_COLUMNS_WITH_BLANKS = 16_384
"""Excel may save a row with a separator for every column that it has."""

MAX_LINE_BYTES = 4 * 2**20
"""Of a CSV file. The longest review takes a tenth of this."""

MAX_SHEET_CELLS = 50_000_000
MAX_NESTING = 64
MAX_REVIEW_LENGTH = 100_000
MAX_MEAN_REVIEW_LENGTH = 4_000
MAX_CHARACTERS_AT_ANY_MEAN = 5_000_000
"""Reviews average 100 to 1,500 characters. A file that is past both of these is refused."""


class CountLimit(NamedTuple):
    """Any file may have `in_any_file` of what is `counted`, and a large one may have one for every `bytes_each`.

    Time and memory follow these counts, so a file of tiny rows or values costs far more than reviews of its size.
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
"""For these limits, a compressed file counts as at most this many times its size on disk."""
