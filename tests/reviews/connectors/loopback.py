"""A real HTTP server on this machine, with a queue of faults."""

import json
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    form: dict
    time: float
    body: str = ""

    @property
    def token(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ")


@dataclass
class Answer:
    status: int = 200
    body: object = b""
    """Bytes are sent as they are, and anything else is sent as JSON."""
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """Bytes to write straight to the socket, which is then closed."""

    chunks: Iterable[bytes] = ()
    gap: float = 0


HANG_UP = Raw()
CUT_SHORT = Raw([b'HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"data": []}'])
HTML = Answer(200, b"<html>Sign in to this network</html>")


class Server:
    def __init__(self, now=time.time):
        self.now = now
        self.requests = []
        self.faults = deque()
        self.closing = threading.Event()

    def fail(self, fault, *, times=1, after=0):
        """Queue a fault to follow `after` ordinary answers.

        A fault is a status, an `Answer`, a `Raw` or a function of the request.
        """
        if isinstance(fault, int):
            fault = Answer(fault)
        self.faults.extend([None] * after + [fault] * times)

    def answer(self, request):
        return Answer(200, {})

    def __enter__(self):
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.002,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Http(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server.owner, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        query, form = dict(parse_qsl(address.query)), dict(parse_qsl(body))
        request = Request(address.path, query, dict(self.headers), form, server.now(), body)
        server.requests.append(request)
        answer = (server.faults.popleft() if server.faults else None) or server.answer
        answer = answer(request) if callable(answer) else answer
        with suppress(ConnectionError):
            if isinstance(answer, Raw):
                self._send_raw(answer, server.closing)
            else:
                self._send(answer, request.time)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass

    def _send_raw(self, raw, closing):
        for chunk in raw.chunks:
            self.wfile.write(chunk)
            if closing.wait(raw.gap):
                return

    def _send(self, answer, now):
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response_only(answer.status)
        for name, value in {
            "Date": formatdate(now, usegmt=True),
            "Content-Length": len(body),
            **answer.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
