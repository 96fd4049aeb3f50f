"""Sending one HTTP request with limits on its total time and size, which `requests` lacks.

The HTTP libraries' exceptions quote requests and replies, and Dagster records whole exception
chains. So those exceptions never leave this module: each becomes a new `RequestError`.
"""

import logging
import queue
import threading
import time
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from pipelines.reviews.connectors.addresses import is_loopback
from pipelines.reviews.connectors.replies import StoreReply

MAX_REPLY_BYTES = 16 * 2**20
_THREAD_NAME = "hindcast-request"
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "hindcast"}


class RequestError(Exception):
    """A failed request. `cause` completes a sentence that starts with "The store"."""

    def __init__(self, cause: str, advice: str = "pull again later") -> None:
        self.cause = cause
        self.advice = advice


def send(request: requests.Request, timeout: float) -> StoreReply:
    """Return the reply, whatever its status, or raise `RequestError`. Follows no redirect."""
    for name in ("urllib3.connection", "urllib3.connectionpool", "urllib3.response"):
        logging.getLogger(name).addFilter(_is_from_another_thread)
    request.headers = _HEADERS | dict(request.headers)
    outcomes: queue.SimpleQueue[StoreReply | RequestError] = queue.SimpleQueue()
    # A socket's timeout restarts with every byte and does not cover DNS. So the request runs in a
    # thread, which is abandoned at the deadline.
    thread = threading.Thread(
        target=lambda: outcomes.put(_try_request(request, timeout)), name=_THREAD_NAME, daemon=True
    )
    thread.start()
    outcome: StoreReply | RequestError = _timeout_error(timeout)
    with suppress(queue.Empty):
        outcome = outcomes.get(timeout=timeout)
    if isinstance(outcome, RequestError):
        raise outcome
    return outcome


def _is_from_another_thread(_: logging.LogRecord) -> bool:
    # urllib3 logs addresses and malformed headers, and a server can echo a token into either.
    return threading.current_thread().name != _THREAD_NAME


def _try_request(request: requests.Request, timeout: float) -> StoreReply | RequestError:
    deadline = time.monotonic() + timeout
    response = None
    body = bytearray()
    try:
        prepared = request.prepare()
        options: Any = requests.Session().merge_environment_settings(
            prepared.url, proxies={}, stream=True, verify=None, cert=None
        )
        if is_loopback(urlsplit(prepared.url or "").hostname or ""):
            # A proxy would carry plain HTTP, and its token, off this machine.
            options["proxies"] = {}
        # A session would read ~/.netrc, and read a redirect's body however long it is.
        with (
            closing(HTTPAdapter()) as adapter,
            adapter.send(prepared, timeout=timeout, **options) as response,
        ):
            while True:
                chunk = response.raw.read1(2**16, decode_content=True)
                if not chunk:
                    return StoreReply(response.status_code, response.headers, bytes(body))
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    megabytes = MAX_REPLY_BYTES // 2**20
                    return RequestError(f"sent more than {megabytes} MB in one reply")
                if time.monotonic() > deadline:
                    return _timeout_error(timeout)
    except requests.exceptions.SSLError:
        return RequestError(
            "could not be reached securely", "if a proxy signs your traffic, set REQUESTS_CA_BUNDLE"
        )
    except Exception:  # Python would print in full any exception that left this thread.
        if time.monotonic() > deadline:
            return _timeout_error(timeout)
        if response is not None:
            return RequestError("sent a reply that was cut short or damaged")
        return RequestError(
            "could not be reached", "check the network and any proxy, then pull again"
        )


def _timeout_error(timeout: float) -> RequestError:
    return RequestError(
        f"did not reply within {timeout:g} seconds", "pull again later, or raise timeout"
    )
