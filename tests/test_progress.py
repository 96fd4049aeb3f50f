"""Reports of how far a long loop has got."""

import itertools

from pipelines.progress import listening, tracked


def reports(items, total, seconds_each, **options):
    said, clock = [], itertools.count(step=seconds_each).__next__
    with listening(said.append):
        assert list(tracked(items, total, "dates", clock=clock, **options)) == list(items)
    return said


def test_the_time_left_follows_from_the_pace_so_far():
    assert reports(range(4), 4, 60) == ["2 of 4 dates, about 2 min left", "3 of 4 dates, about 60 s left"]
    assert reports(["a" * 1000] * 2, 5000, 3600, size=len) == ["2,000 of 5,000 dates, about 3.0 h left"]


def test_a_quick_loop_says_nothing():
    assert reports(range(50), 50, 0.01) == []
