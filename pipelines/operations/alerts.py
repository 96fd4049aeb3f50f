"""Telling the webhook that something needs a person."""

import html
from typing import Literal

import tenacity

from pipelines.config.automation import AlertSettings
from pipelines.errors import HindcastError
from pipelines.store.files import Document

_ATTEMPTS = 3
_BACKOFF = tenacity.wait_exponential()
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
        what = {
            "failure": f"{self.job} failed",
            "refusal": f"{self.job} was refused",
            "stale": "the report is stale",
        }
        where = f" for {self.audience}" * bool(self.audience) + f" as of {self.as_of}" * bool(
            self.as_of
        )
        words = f"Hindcast: {what[self.event]}{where}. {self.reason}"
        return html.escape(words, quote=False).replace("@", "@\u200b")


def send(alert: Alert, settings: AlertSettings) -> None:
    """Do nothing where no webhook is set. Its address is a secret, so no error repeats it."""
    if settings.address is None:
        return
    import requests  # HTTP would slow every command that sends nothing.

    from pipelines.reviews.connectors import transport

    alert = alert.model_copy(update={"reason": alert.reason[:_LONGEST_REASON]})
    request = requests.Request(
        "POST", settings.address, json={"text": alert.text, **alert.model_dump()}
    )
    try:
        for attempt in tenacity.Retrying(
            stop=tenacity.stop_after_attempt(_ATTEMPTS), wait=_BACKOFF, reraise=True
        ):
            with attempt:
                if not 200 <= (status := transport.send(request, _TIMEOUT).status) < 300:
                    raise transport.RequestError(f"answered HTTP {status}")
    except transport.RequestError as error:
        raise HindcastError(
            f"The webhook {error.cause}, so an alert was not delivered; check alerts.webhook."
        ) from None
