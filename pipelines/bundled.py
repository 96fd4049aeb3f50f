"""The paths of the `sql/`, `reports/` and `extension/` folders.

A wheel carries them in `pipelines/_bundled/`. A checkout has them beside `pipelines/`.
"""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

SQL = _ROOT / "sql"
REPORTS = _ROOT / "reports"
EXTENSION = _ROOT / "extension"
