"""`site` is a link to a finished folder, an edition, so a reader finds the old site or the new and never a mix."""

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
from pipelines.store.files import write_atomically

_EDITIONS = ".sites"
_LINGER = dt.timedelta(minutes=1)


@dataclass(frozen=True)
class SiteDraft:
    """The next edition's `accuracy` folder. What has not changed is a hard link to the last one's file."""

    folder: Path
    last: Path

    def write(self, path: str, content: bytes) -> None:
        """A file that stays the same keeps its time, and with it its ETag."""
        if not (self.last_drawn(path) == content and self.carry_over(path)):
            write_atomically(self.folder / path, content)

    def last_drawn(self, path: str) -> bytes:
        with contextlib.suppress(OSError):
            return (self.last / path).read_bytes()
        return b""

    def carry_over(self, path: str) -> bool:
        """False where the last edition lacks it."""
        source, target = f"{self.last}/{path}", f"{self.folder}/{path}"
        try:
            os.link(source, target)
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
    """It replaces the site when the block ends, and is thrown away if that fails."""
    _refuse_strangers(home.site)
    folder = home.root / _EDITIONS / f"{name}-{uuid.uuid4().hex[:8]}"
    link = folder.with_suffix(".link")
    try:
        yield SiteDraft(folder / "accuracy", home.site.resolve() / "accuracy")
        link.symlink_to(folder.relative_to(home.root), target_is_directory=True)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    if home.site.is_dir() and not home.site.is_symlink():
        home.site.replace(folder.with_name(uuid.uuid4().hex))
    with contextlib.suppress(FileNotFoundError):
        os.utime(home.site)  # From now on, its time says when it was replaced.
    link.replace(home.site)
    discard(old_builds(home, dt.datetime.now(dt.UTC)))


def remove_site(home: Home) -> None:
    """The site and every earlier edition of it."""
    _refuse_strangers(home.site)
    discard([home.site, *(home.root / _EDITIONS).glob("*")])


def old_builds(home: Home, now: dt.datetime) -> list[Path]:
    """Those that no reader can still be in: neither current, nor replaced within the last minute."""
    return [
        path for path in other_builds(home) if path.lstat().st_mtime < (now - _LINGER).timestamp()
    ]


def other_builds(home: Home) -> list[Path]:
    return [path for path in (home.root / _EDITIONS).glob("*") if path.name != current_build(home)]


def discard(editions: list[Path]) -> None:
    for old in editions:
        old.unlink() if old.is_symlink() else shutil.rmtree(old, ignore_errors=True)


def _refuse_strangers(site: Path) -> None:
    """Copying a home can turn the link into a folder. Anything else there is somebody's own, and stays."""
    names = (
        {path.name for path in site.iterdir()} if site.is_dir() and not site.is_symlink() else set()
    )
    if names and (names != {"accuracy"} or not (site / "accuracy/report.json").exists()):
        raise InputError(
            f"{site} holds files that Hindcast did not write; move them, or choose another --home."
        )
