import gzip
import itertools
import time
from email.utils import formatdate

import pytest

from pipelines.errors import RefusalError
from pipelines.reviews.connectors.transport import MAX_REPLY_BYTES
from tests.reviews.connectors.loopback import CUT_SHORT, HANG_UP, Answer, Raw
from tests.reviews.connectors.pulling import NOW, first_ids, review_ids
from tests.reviews.connectors.stores import invented_reviews

OK = b"HTTP/1.1 200 OK\r\n"


def http_date(seconds):
    return formatdate(NOW.timestamp() + seconds, usegmt=True)


@pytest.mark.parametrize("fault", [500, 503, 408, HANG_UP, CUT_SHORT])
def test_a_transient_fault_is_retried_with_backoff(connect, clock, fault):
    connect.fail(fault, times=4, after=1)
    assert (review_ids(clock.pull(connect)), clock.slept) == (first_ids(25), [1, 2, 4, 8])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(502, "HTTP 502"), (429, "rate limit"), (HANG_UP, "could not be reached"), (CUT_SHORT, "cut short")],
)
def test_a_persistent_fault_is_refused_after_the_last_attempt(feed, clock, fault, cause):
    feed.fail(fault, times=9)
    with pytest.raises(RefusalError, match=cause):
        clock.pull(feed, client=clock.client(attempts=3))
    assert (len(feed.requests), len(clock.slept)) == (3, 2)


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, {"Retry-After": "7"}, 7),
        (503, {"retry-after": "120"}, 120),
        (429, {"Retry-After": "0"}, 1),
        (429, {"Retry-After": http_date(90)}, 90),
        (429, {"Retry-After": http_date(90), "Date": "unknown"}, 90),
        (429, {"Retry-After": http_date(-3570), "Date": http_date(-3600)}, 30),
        (429, {"Retry-After": http_date(-90)}, 1),
        (429, {"Retry-After": "nan"}, 60),
        (429, {"Retry-After": "-5"}, 60),
        (429, {}, 60),
    ],
)
def test_retry_after_sets_the_wait(connect, clock, status, headers, wait):
    connect.fail(Answer(status, headers=headers))
    assert (review_ids(clock.pull(connect)), clock.slept) == (first_ids(25), [wait])


@pytest.mark.parametrize("seconds", ["901", "9" * 400])
def test_too_long_a_wait_is_refused_at_once_and_holds_for_the_next_source(connect, feed, clock, seconds):
    client = clock.client()
    connect.fail(Answer(429, headers={"Retry-After": seconds}))
    for app in (connect.app, "42"):
        with pytest.raises(RefusalError, match="longest_wait"):
            clock.pull(connect, client=client, app=app)
    assert review_ids(clock.pull(feed, client=client)) == first_ids(25)
    assert (len(connect.requests), clock.slept) == (1, [])


@pytest.mark.parametrize(("headers", "slept"), [({"Retry-After": "40"}, [40, 40]), ({}, [60, 40])])
def test_the_waits_for_one_page_are_summed(connect, clock, headers, slept):
    connect.fail(Answer(429, headers=headers), times=9)
    with pytest.raises(RefusalError, match="longest_wait"):
        clock.pull(connect, client=clock.client(longest_wait=100))
    assert clock.slept == slept


def test_the_client_pauses_when_apple_reports_no_calls_left(connect, clock):
    connect.calls_left = 2
    clock.pull(connect)
    assert [request.time - NOW.timestamp() for request in connect.requests] == [0, 0, 60]


def test_play_is_asked_200_times_an_hour_at_most(play, clock):
    play.page_size, play.reviews = 1, invented_reviews(200, NOW)
    client = clock.client(longest_wait=3600)
    clock.pull(play, client=client)
    assert clock.slept == []
    assert review_ids(clock.pull(play, NOW, client=client)) == first_ids(2)
    assert clock.slept == [3600]


@pytest.mark.parametrize(
    "error", [{"errors": [{"reason": "rateLimitExceeded"}]}, {"details": [{"reason": "RATE_LIMIT_EXCEEDED"}]}]
)
def test_googles_403_can_be_a_rate_limit(play, clock, error):
    play.fail(Answer(403, {"error": {"status": "PERMISSION_DENIED", **error}}))
    assert (review_ids(clock.pull(play)), clock.slept) == (first_ids(25), [60])


def test_the_feeds_403_is_a_rate_limit(feed, clock):
    feed.fail(403)
    assert (review_ids(clock.pull(feed)), clock.slept) == (first_ids(25), [60])


@pytest.mark.parametrize(
    ("start", "drip"), [(b"", b""), (OK + b"X-Slow: ", b"a"), (OK + b"\r\n", b" ")], ids=["silent", "headers", "body"]
)
def test_the_timeout_covers_the_whole_reply(feed, clock, start, drip):
    feed.fail(Raw([start, *[drip] * 1000], gap=0.01))
    started = time.monotonic()
    with pytest.raises(RefusalError, match=r"within 0\.1 seconds"):
        clock.pull(feed, client=clock.client(timeout=0.1, attempts=1))
    assert time.monotonic() - started < 5


def test_an_endless_reply_is_dropped(feed, clock):
    feed.fail(Raw(itertools.chain([OK + b"\r\n"], itertools.repeat(b" " * 2**20))))
    with pytest.raises(RefusalError, match="more than 16 MB"):
        clock.pull(feed, client=clock.client(attempts=1))


def test_a_compressed_reply_is_measured_unpacked(connect, clock):
    for padding in (2**18, MAX_REPLY_BYTES):
        body = gzip.compress(b" " * padding + b'{"data": []}', 1)
        connect.fail(Answer(200, body, {"Content-Encoding": "gzip"}))
    assert clock.pull(connect).pages == [{"data": []}]
    with pytest.raises(RefusalError, match="more than 16 MB"):
        clock.pull(connect, client=clock.client(attempts=1))


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff\xfe\xfd",
        b'{"data": [',
        b'{"data": [], "meta": NaN}',
        pytest.param(b"[" * 100_000, id="too deep to parse"),
        pytest.param(b'{"data": [], "meta": ' + b"[" * 200 + b"]" * 200 + b"}", id="too deep to pass on"),
    ],
)
def test_a_body_that_is_not_a_json_object_is_refused(connect, clock, body):
    connect.fail(Answer(200, body))
    with pytest.raises(RefusalError, match="other than the JSON expected"):
        clock.pull(connect)


def test_a_failed_handshake_names_the_certificate_setting(connect, clock):
    with pytest.raises(RefusalError, match="REQUESTS_CA_BUNDLE"):
        clock.pull(connect, client=clock.client(attempts=1), url=connect.url.replace("http", "https"))
