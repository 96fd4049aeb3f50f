"""The limited history of Google Play and Apple's feed, and the notes that tell the user."""

import datetime as dt

import pytest

from pipelines.errors import RefusalError
from tests.reviews.connectors.loopback import Answer
from tests.reviews.connectors.pulling import NOW, first_ids, review_ids
from tests.reviews.connectors.stores import invented_reviews


def test_a_first_pull_notes_how_much_history_a_store_gives(connect, play, feed, clock):
    assert clock.pull(connect).notes == []
    assert "last week's" in clock.pull(play).notes[0]
    assert "newest 500" in clock.pull(feed).notes[0]


def test_play_names_the_days_that_it_cannot_reach(play, clock):
    assert clock.pull(play, NOW - dt.timedelta(days=7)).notes == []
    (note,) = clock.pull(play, NOW - dt.timedelta(days=20)).notes
    assert "from 2025-06-24 to 2025-07-07" in note
    assert "Play Console" in note


def test_an_old_review_moved_up_by_a_reply_does_not_end_the_pull(play, clock):
    play.order = lambda review: review.get("answered", review["time"])
    play.reviews[24]["answered"] = play.reviews[9]["time"] + dt.timedelta(minutes=1)
    assert set(first_ids(15)) <= set(review_ids(clock.pull(play, play.reviews[14]["time"])))


def test_the_feed_names_the_days_beyond_its_last_page(feed, clock):
    feed.page_size, feed.reviews = 50, invented_reviews(600, NOW, dt.timedelta(hours=1))
    fetched = clock.pull(feed, NOW - dt.timedelta(days=24))
    assert review_ids(fetched) == first_ids(500)
    assert "from 2025-06-20 to 2025-06-23" in fetched.notes[0]
    assert clock.pull(feed, feed.reviews[490]["time"]).notes == []


def test_a_feed_that_ends_early_has_no_gap(feed, clock):
    assert clock.pull(feed, NOW - dt.timedelta(days=400)).notes == []


@pytest.mark.parametrize("after", [0, 1, 2])
def test_an_empty_feed_page_is_asked_for_again(feed, clock, after):
    feed.fail(feed.EMPTY, times=2, after=after)
    assert (review_ids(clock.pull(feed)), clock.slept) == (first_ids(25), [1, 2])


def test_a_promised_page_that_stays_empty_fails_the_pull(feed, clock):
    feed.fail(feed.EMPTY, times=5, after=1)
    with pytest.raises(RefusalError, match="page 2 of 3"):
        clock.pull(feed)


def test_a_feed_that_is_always_empty_gets_a_note(feed, clock):
    fetched = clock.pull(feed, app="42")
    assert (fetched.pages, len(feed.requests)) == ([], 5)
    assert "check app and country" in fetched.notes[0]


@pytest.mark.parametrize(("count", "notes"), [(51, 0), (50, 1)])
def test_without_links_only_a_short_page_is_a_sure_end(feed, clock, count, notes):
    feed.has_links, feed.page_size, feed.reviews = False, 50, invented_reviews(count, NOW)
    fetched = clock.pull(feed, NOW - dt.timedelta(days=30))
    assert (review_ids(fetched), len(fetched.notes)) == (first_ids(count), notes)


def test_the_app_itself_is_not_a_review(feed, clock):
    feed.fail(Answer(200, {"feed": {"entry": {"im:name": {"label": "Naps"}, "id": {"label": "app"}}}}))
    assert review_ids(clock.pull(feed)) == first_ids(25)
