"""One request and its reply, bounded in time and size.

Failures come back as values: the libraries' exceptions quote requests and replies, and Dagster records whole chains.
"""

import logging
import queue
import threading
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from pipelines.connectors.addresses import is_loopback
from pipelines.connectors.replies import Reply

LARGEST_REPLY = 16 * 2**20
_THREAD = "hindcast-exchange"
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "hindcast"}


@dataclass(frozen=True)
class Failure:
    """Why there is no reply, in words that follow "The store"."""

    cause: str
    cure: str = "pull again later"


def exchange(
    url: str, headers: Mapping[str, str], form: Mapping[str, str] | None, timeout: float, *, json: object = None
) -> Reply | Failure:
    """GET, or POST a form or JSON. Redirects are not followed."""
    for name in ("urllib3.connection", "urllib3.connectionpool", "urllib3.response"):
        logging.getLogger(name).addFilter(_is_from_elsewhere)
    request = requests.Request(
        "POST" if form or json else "GET", url, headers={**_HEADERS, **headers}, data=form, json=json
    )
    outcome: queue.SimpleQueue[Reply | Failure] = queue.SimpleQueue()
    # A socket's timeout restarts with every byte and does not cover DNS, so the deadline is kept from outside.
    threading.Thread(target=lambda: outcome.put(_attempt(request, timeout)), name=_THREAD, daemon=True).start()
    try:
        return outcome.get(timeout=timeout)
    except queue.Empty:
        return _too_slow(timeout)


def _is_from_elsewhere(_: logging.LogRecord) -> bool:
    # urllib3 logs addresses and malformed headers, and a server can echo a token into either.
    return threading.current_thread().name != _THREAD


def _attempt(request: requests.Request, timeout: float) -> Reply | Failure:
    try:
        return _send(request.prepare(), timeout)
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        return _too_slow(timeout)
    except requests.exceptions.SSLError:
        return Failure("could not be reached securely", "if a proxy signs your traffic, set REQUESTS_CA_BUNDLE")
    except urllib3.exceptions.HTTPError:
        return Failure("sent a reply that was cut short or damaged")
    except Exception:  # Whatever left this thread would be printed in full.
        return Failure("could not be reached", "check the network and any proxy, then pull again")


def _send(request: requests.PreparedRequest, timeout: float) -> Reply | Failure:
    deadline = time.monotonic() + timeout
    with requests.Session() as session:
        settings = session.merge_environment_settings(request.url, {}, True, None, None)
    verify = settings["verify"] or True
    # A proxy would carry plain HTTP, and its token, off this machine.
    proxies = {} if is_loopback(urlsplit(request.url or "").hostname or "") else settings["proxies"]
    # A session would read ~/.netrc, and read a redirect's body however long it is.
    with (
        closing(HTTPAdapter()) as adapter,
        adapter.send(request, stream=True, timeout=timeout, verify=verify, proxies=proxies) as response,
    ):
        body = bytearray()
        while chunk := response.raw.read1(2**16, decode_content=True):
            body += chunk
            if len(body) > LARGEST_REPLY:
                return Failure(f"sent more than {LARGEST_REPLY // 2**20} MB in one reply")
            if time.monotonic() > deadline:
                return _too_slow(timeout)
        return Reply(response.status_code, response.headers, bytes(body))


def _too_slow(timeout: float) -> Failure:
    return Failure(f"did not reply within {timeout:g} seconds", "pull again later, or raise timeout")
