"""The folders in which the site is built.

A home's `site` is a link to one finished build. Publishing writes a new build and then replaces
the link, so that a reader finds the old site or the new one, and never a mix.
"""

import contextlib
import datetime as dt
import os
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pipelines.config.home import Home
from pipelines.errors import InputError
from pipelines.store.files import write_atomically, write_disposable

_BUILDS_FOLDER = ".sites"
_GRACE_PERIOD = dt.timedelta(minutes=1)
"""How long a replaced build is kept, for requests that are still reading it."""


@dataclass(frozen=True)
class SiteDraft:
    """The next build's `accuracy` folder. Unchanged files are hard links to the previous build."""

    folder: Path
    previous: Path
    wait_for_disk: bool = True

    def write(self, path: str, content: bytes) -> None:
        """Write a file. An unchanged file is reused, so that it keeps its time and its ETag."""
        if not (self.previous_content(path) == content and self.reuse(path)):
            write = write_atomically if self.wait_for_disk else write_disposable
            write(self.folder / path, content)

    def previous_content(self, path: str) -> bytes:
        with contextlib.suppress(OSError):
            return (self.previous / path).read_bytes()
        return b""

    def reuse(self, path: str) -> bool:
        """Link to the previous build's file. Returns False if that build has no such file."""
        source, target = f"{self.previous}/{path}", f"{self.folder}/{path}"
        try:
            os.link(source, target)
        except FileExistsError:
            pass  # A run was reused in part, and is now being drawn.
        except OSError:
            if not Path(source).is_file():
                return False
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            try:
                os.link(source, target)
            except OSError:  # Some file systems have no hard links.
                shutil.copy2(source, target)
        return True


def current_build(home: Home) -> str:
    return home.site.resolve().name


@contextlib.contextmanager
def new_build(home: Home, name: str) -> Iterator[SiteDraft]:
    """Start a build, which replaces the site when the block ends, or is deleted if it fails."""
    _refuse_foreign_files(home.site)
    folder = home.root / _BUILDS_FOLDER / f"{name}-{uuid.uuid4().hex[:8]}"
    link = folder.with_suffix(".link")
    try:
        yield SiteDraft(folder / "accuracy", home.site.resolve() / "accuracy")
        link.symlink_to(folder.relative_to(home.root), target_is_directory=True)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    if home.site.is_dir() and not home.site.is_symlink():
        # Copying a home has turned the link into a folder, which a link cannot replace.
        home.site.replace(folder.with_name(uuid.uuid4().hex))
    with contextlib.suppress(FileNotFoundError):
        os.utime(home.site)  # The old build's time now says when it was replaced.
    link.replace(home.site)
    discard(old_builds(home, dt.datetime.now(dt.UTC)))


def remove_site(home: Home) -> None:
    """Delete the site and every earlier build of it."""
    _refuse_foreign_files(home.site)
    discard([home.site, *(home.root / _BUILDS_FOLDER).glob("*")])


def old_builds(home: Home, now: dt.datetime) -> list[Path]:
    """The builds that can be deleted: not the current one, nor any that was just replaced."""
    cutoff = (now - _GRACE_PERIOD).timestamp()
    return [path for path in other_builds(home) if path.lstat().st_mtime < cutoff]


def other_builds(home: Home) -> list[Path]:
    return [
        path for path in (home.root / _BUILDS_FOLDER).glob("*") if path.name != current_build(home)
    ]


def discard(builds: list[Path]) -> None:
    for build in builds:
        if build.is_symlink():
            build.unlink()
        else:
            shutil.rmtree(build, ignore_errors=True)


def _refuse_foreign_files(site: Path) -> None:
    """Refuse to replace a real folder, unless it is empty or a copy of a site that we wrote."""
    if site.is_symlink() or not site.is_dir():
        return
    names = {path.name for path in site.iterdir()}
    is_our_site = names == {"accuracy"} and (site / "accuracy/report.json").exists()
    if names and not is_our_site:
        raise InputError(
            f"{site} holds files that Hindcast did not write; move them, or choose another --home."
        )
