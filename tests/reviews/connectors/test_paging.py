import datetime as dt
import itertools

import pytest

from pipelines.errors import InputError, RefusalError
from tests.reviews.connectors.loopback import HTML, Answer
from tests.reviews.connectors.pulling import NOW, first_ids, review_ids
from tests.reviews.connectors.stores import NICKNAME, invented_reviews


def test_a_first_pull_reads_every_page_without_waiting(any_store, clock):
    fetched = clock.pull(any_store)
    assert review_ids(fetched) == first_ids(25)
    assert (len(any_store.requests), clock.slept) == (3, [])
    assert NICKNAME not in repr(fetched)


def test_pages_are_as_large_as_the_store_allows(store_with_key, clock):
    store_with_key.page_size = type(store_with_key).page_size
    store_with_key.reviews = invented_reviews(store_with_key.page_size + 1, NOW)
    assert len(clock.pull(store_with_key).pages) == 2


@pytest.mark.parametrize(("since", "count"), [(8, 10), (9, 20), (15, 20), (24, 25)])
def test_paging_stops_only_once_it_is_before_since(any_store, clock, since, count):
    fetched = clock.pull(any_store, any_store.reviews[since]["time"])
    assert (review_ids(fetched), fetched.notes) == (first_ids(count), [])


def test_a_store_that_is_out_of_order_is_read_to_the_end(any_store, clock):
    any_store.order = lambda review: review["rating"]
    assert sorted(review_ids(clock.pull(any_store, any_store.reviews[3]["time"]))) == sorted(first_ids(25))


def test_reviews_that_arrive_during_a_pull_hide_none_and_do_not_prolong_it(any_store, clock):
    def after_arrivals(request):
        any_store.reviews += invented_reviews(3, NOW + dt.timedelta(hours=1), prefix="new")
        return any_store.answer(request)

    any_store.fail(after_arrivals, after=1)
    assert set(review_ids(clock.pull(any_store, any_store.reviews[12]["time"]))) == set(first_ids(17))


@pytest.mark.parametrize("date", [None, "soon", "2001-01-01T00:00:00", 7, "0001-01-01T00:00:00+09:00"])
def test_an_unusable_date_does_not_end_the_pull(connect, clock, date):
    review = {"id": "odd", "attributes": {"createdDate": date}}
    connect.fail(Answer(200, {"data": [review], "links": {"next": f"{connect.url}?cursor=0"}}))
    assert review_ids(clock.pull(connect, connect.reviews[5]["time"])) == ["odd", *first_ids(10)]


def test_a_store_with_no_reviews_gives_none(any_store, clock):
    any_store.reviews.clear()
    assert review_ids(clock.pull(any_store)) == []


def test_a_url_may_have_a_prefix(any_store, clock):
    assert review_ids(clock.pull(any_store, url=f"{any_store.url}/gateway/")) == first_ids(25)
    assert all(request.path.startswith("/gateway/") and "//" not in request.path for request in any_store.requests)


def test_a_repeated_page_is_refused(any_store, clock):
    any_store.fail(lambda _: any_store.answer(any_store.requests[0]), times=50)
    with pytest.raises(RefusalError, match="loop"):
        clock.pull(any_store)
    assert len(any_store.requests) == 2


def test_endless_cursors_that_bring_nothing_are_refused(play, clock):
    cursors = itertools.count()
    play.fail(lambda _: Answer(200, {"tokenPagination": {"nextPageToken": f"c{next(cursors)}"}}), times=50)
    with pytest.raises(RefusalError, match="loop"):
        clock.pull(play)


def test_an_empty_page_with_a_cursor_is_not_the_end(play, clock):
    play.fail(Answer(200, {"tokenPagination": {"nextPageToken": "at+0="}}))
    assert review_ids(clock.pull(play)) == first_ids(25)


@pytest.mark.parametrize(
    "fault",
    [
        HTML,
        Answer(500),
        Answer(200, {"error": {"code": 500}, "data": [], "reviews": [], "feed": {}}),
        Answer(200, {"message": "maintenance"}),
        Answer(200, {"data": {}, "reviews": {}, "feed": []}),
        Answer(200, {"data": [1], "reviews": [1], "feed": {"entry": [1]}}),
        Answer(200, {"data": [], "links": "more", "tokenPagination": "more"}),
        Answer(200, {"data": [], "links": {"next": 2}}),
    ],
)
def test_a_bad_later_page_fails_the_whole_pull(any_store, clock, fault):
    any_store.fail(fault, after=1, times=5)
    with pytest.raises(RefusalError, match="pull again later"):
        clock.pull(any_store)


def test_an_unknown_app_names_the_setting(any_store, clock):
    any_store.fail(404)
    with pytest.raises(InputError, match=r"(set|check) app"):
        clock.pull(any_store)
