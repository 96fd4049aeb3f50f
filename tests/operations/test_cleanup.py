"""Deleting the files that nothing current refers to."""

import datetime as dt

from pipelines.operations.cleanup import collect_garbage
from tests.builders import NOW
from tests.publishing.reading import published, small_run


def test_gc_reports_only_the_space_that_it_frees(home, store):
    def bytes_on_disk():
        stats = (path.stat() for path in home.root.rglob("*") if path.is_file())
        size_by_inode = {stat.st_ino: stat.st_size for stat in stats}
        return sum(size_by_inode.values())

    small_run(store)
    for hours in range(3):  # These builds of the site share most of their files.
        published(home, NOW + dt.timedelta(hours=hours))
    before = bytes_on_disk()
    freed = collect_garbage(home, dt.datetime.now(dt.UTC) + dt.timedelta(hours=1))
    assert freed.bytes == before - bytes_on_disk() > 0
