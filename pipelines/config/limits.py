"""Bounds that the command line shares with the settings and the reader. It imports nothing heavy."""

import datetime as dt

EARLIEST = dt.date(1995, 1, 1)
"""Anything older is a placeholder, such as the Unix epoch, and not the time of a review."""

MAX_TEST_DAYS = 3650
