"""Bounds that the command line shares with the settings and the reader. It imports nothing heavy."""

import datetime as dt

EARLIEST = dt.date(1995, 1, 1)
"""Anything older is a placeholder, such as the Unix epoch, and not the time of a review."""

MAX_TEST_DAYS = 3650

MAX_FILE_BYTES = 2 * 2**30
"""On disk, and again once decompressed. A million reviews take about a tenth of this."""

MAX_EXPANSION = 200
MAX_BYTES_AT_ANY_EXPANSION = 256 * 2**20
"""Text shrinks by 3 to 30 times. Past both of these, a file is refused without unpacking the rest."""

MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000
MAX_SHEET_CELLS = 50_000_000
MAX_NESTING = 64
MAX_REVIEW_LENGTH = 100_000
