"""A throwaway copy of a store, in which a dry run can load reviews."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pipelines.store.store import Store

_NOT_NEEDED = shutil.ignore_patterns("frames", "runs", "steps", "work", "usage", ".*")


@contextlib.contextmanager
def scratch_copy(store: Store) -> Iterator[Store]:
    """A temporary store whose files are symbolic links to those of `store`.

    A stored file is replaced and never edited, so no write to the copy reaches the original.
    """
    with tempfile.TemporaryDirectory(prefix="hindcast-") as folder:
        copy = Store(Path(folder, "store"))
        if store.root.exists():
            shutil.copytree(store.root, copy.root, ignore=_NOT_NEEDED, copy_function=_link)
        yield copy


def _link(original: str, link: str) -> None:
    Path(link).symlink_to(original)
