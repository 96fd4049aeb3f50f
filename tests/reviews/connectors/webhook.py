"""A stand-in for a chat tool's webhook."""

import json

from tests.reviews.connectors.loopback import Answer, Server


class Webhook(Server):
    def __init__(self):
        super().__init__()
        self.received = []

    @property
    def alerts(self):
        """The alerts received, without the staleness alerts, which depend on today's date."""
        return [each for each in self.received if each["event"] != "stale"]

    def answer(self, request):
        self.received.append(json.loads(request.body))
        return Answer(200, {})
