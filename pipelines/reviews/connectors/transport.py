"""Sending one request with `requests`, which sets no limit on a whole reply's time or size.

The libraries' exceptions quote requests and replies, and Dagster records whole chains, so none of them gets out.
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

LARGEST_REPLY = 16 * 2**20
_THREAD = "hindcast-request"
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "hindcast"}


class RequestError(Exception):
    """Why a request failed, in words that follow "The store"."""

    def __init__(self, cause: str, cure: str = "pull again later") -> None:
        self.cause, self.cure = cause, cure


def send(request: requests.Request, timeout: float) -> StoreReply:
    """The reply, whatever its status, or else `RequestError`. Redirects are not followed."""
    for name in ("urllib3.connection", "urllib3.connectionpool", "urllib3.response"):
        logging.getLogger(name).addFilter(_is_from_elsewhere)
    request.headers = _HEADERS | dict(request.headers)
    outcomes: queue.SimpleQueue[StoreReply | RequestError] = queue.SimpleQueue()
    # A socket's timeout restarts with every byte and does not cover DNS, so the deadline is kept from outside.
    threading.Thread(
        target=lambda: outcomes.put(_outcome(request, timeout)), name=_THREAD, daemon=True
    ).start()
    outcome: StoreReply | RequestError = _too_slow(timeout)
    with suppress(queue.Empty):
        outcome = outcomes.get(timeout=timeout)
    if isinstance(outcome, RequestError):
        raise outcome
    return outcome


def _is_from_elsewhere(_: logging.LogRecord) -> bool:
    # urllib3 logs addresses and malformed headers, and a server can echo a token into either.
    return threading.current_thread().name != _THREAD


def _outcome(request: requests.Request, timeout: float) -> StoreReply | RequestError:
    deadline, response, body = time.monotonic() + timeout, None, bytearray()
    try:
        prepared = request.prepare()
        options: Any = requests.Session().merge_environment_settings(
            prepared.url, {}, True, None, None
        )
        if is_loopback(urlsplit(prepared.url or "").hostname or ""):
            options[
                "proxies"
            ] = {}  # A proxy would carry plain HTTP, and its token, off this machine.
        # A session would read ~/.netrc, and read a redirect's body however long it is.
        with (
            closing(HTTPAdapter()) as adapter,
            adapter.send(prepared, timeout=timeout, **options) as response,
        ):
            while chunk := response.raw.read1(2**16, decode_content=True):
                body += chunk
                if len(body) > LARGEST_REPLY:
                    return RequestError(f"sent more than {LARGEST_REPLY // 2**20} MB in one reply")
                if time.monotonic() > deadline:
                    return _too_slow(timeout)
            return StoreReply(response.status_code, response.headers, bytes(body))
    except requests.exceptions.SSLError:
        return RequestError(
            "could not be reached securely", "if a proxy signs your traffic, set REQUESTS_CA_BUNDLE"
        )
    except Exception:  # Whatever left this thread would be printed in full.
        if time.monotonic() > deadline:
            return _too_slow(timeout)
        if response is not None:
            return RequestError("sent a reply that was cut short or damaged")
        return RequestError(
            "could not be reached", "check the network and any proxy, then pull again"
        )


def _too_slow(timeout: float) -> RequestError:
    return RequestError(
        f"did not reply within {timeout:g} seconds", "pull again later, or raise timeout"
    )
