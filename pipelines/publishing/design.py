"""What the site's files depend on besides the runs, so that a new release draws them all again."""

import functools
from pathlib import Path

from pipelines.bundled import REPORTS
from pipelines.store.files import digest

_PACKAGES = ("publishing", "scoring", "method", "comparisons", "audits")


@functools.cache
def design() -> str:
    root = Path(__file__).parents[1]
    sources = [path for package in _PACKAGES for path in sorted((root / package).rglob("*.py"))]
    return digest(*(path.read_bytes() for path in (*sources, *sorted(REPORTS.rglob("[!.]*.*")))))
