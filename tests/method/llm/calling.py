"""Small numbered requests, their prices, and a clock that never sleeps."""

import threading

from pipelines.method.llm.caller import Request
from pipelines.method.llm.reply import CutOffError, InvalidReplyError

PRICES = "[llm.models.m]\ninput_price = 1000\noutput_price = 10000\n"
COST, DEAREST = 0.2, 0.402
"""The cost of 100 tokens in and 10 out, and of a request's upper bound, 202 in and 20 out."""


class FakeClock:
    def __init__(self):
        self._now, self._lock = 0.0, threading.Lock()

    def now(self):
        return self._now

    def sleep_until(self, moment, stopped):
        with self._lock:
            self._now = max(self._now, moment)


def read(reply):
    if reply.truncated:
        raise CutOffError
    if reply.content == "nonsense":
        raise InvalidReplyError("was nonsense")
    return "refused" if reply.refused else reply.content


def requests(count=1, repeat=0, limit=20, **parameters):
    bodies = ({"messages": [{"role": "user", "content": f"{at:02}"}], **parameters} for at in range(count))
    return [Request(body | {"model": "m", "max_completion_tokens": limit}, repeat, read) for body in bodies]
