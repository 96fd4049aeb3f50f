"""A digest of the code and templates behind the site, so that a new release redraws it all."""

import functools
from pathlib import Path

from pipelines.bundled import REPORTS
from pipelines.store.files import digest

_PACKAGES = ("publishing", "scoring", "method", "comparisons", "audits")


@functools.cache
def code_version() -> str:
    root = Path(__file__).parents[1]
    sources = [path for package in _PACKAGES for path in sorted((root / package).rglob("*.py"))]
    templates = sorted(REPORTS.rglob("[!.]*.*"))
    return digest(*(path.read_bytes() for path in sources + templates))
