"""Telling the webhook that something needs a person."""

import html
import time
from typing import Literal

from pipelines.config.automation import AlertSettings
from pipelines.errors import HindcastError
from pipelines.store.files import Document

_PAUSES = (0, 1, 2)
_TIMEOUT = 8
_LONGEST_REASON = 2000


class Alert(Document):
    event: Literal["failure", "refusal", "stale"]
    job: str | None = None
    audience: str | None = None
    as_of: str | None = None
    reason: str
    dagster_run_id: str | None = None

    @property
    def text(self) -> str:
        """For chat tools, which would obey a file called <!channel>."""
        what = {"failure": f"{self.job} failed", "refusal": f"{self.job} was refused", "stale": "the report is stale"}
        where = f" for {self.audience}" * bool(self.audience) + f" as of {self.as_of}" * bool(self.as_of)
        words = f"Hindcast: {what[self.event]}{where}. {self.reason}"
        return html.escape(words, quote=False).replace("@", "@\u200b")


def send(alert: Alert, settings: AlertSettings) -> None:
    """Do nothing where no webhook is set. Its address is a secret, so no error repeats it."""
    if settings.address is None:
        return
    from pipelines.connectors.exchange import Failure, exchange

    alert = alert.model_copy(update={"reason": alert.reason[:_LONGEST_REASON]})
    for pause in _PAUSES:
        time.sleep(pause)
        reply = exchange(settings.address, {}, None, _TIMEOUT, json={"text": alert.text, **alert.model_dump()})
        cause = reply.cause if isinstance(reply, Failure) else f"answered HTTP {reply.status}"
        if not isinstance(reply, Failure) and 200 <= reply.status < 300:
            return
    raise HindcastError(f"The webhook {cause}, so an alert was not delivered; check alerts.webhook.")
