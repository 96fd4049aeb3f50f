"""Posting an alert to the webhook when something needs a person's attention."""

import html
from typing import Any, Literal

import tenacity

from pipelines.config.automation import AlertSettings
from pipelines.errors import HindcastError
from pipelines.store.files import Document

_ATTEMPTS = 3
_BACKOFF = tenacity.wait_exponential()
_TIMEOUT_SECONDS = 8
_MAX_REASON_LENGTH = 2000


class Alert(Document):
    """The body that is posted to the webhook, together with `text`."""

    event: Literal["failure", "refusal", "stale", "trial"]
    trial: str | None = None
    job: str | None = None
    audience: str | None = None
    as_of: str | None = None
    reason: str
    dagster_run_id: str | None = None

    @property
    def text(self) -> str:
        """The message that a chat tool shows.

        It is escaped, so that a file called <!channel> or @everyone notifies nobody.
        """
        summaries = {
            "failure": f"{self.job} failed",
            "refusal": f"{self.job} was refused",
            "stale": "the report is stale",
            "trial": f"a round of the trial {self.trial} is over",
        }
        summary = summaries[self.event]
        if self.audience:
            summary += f" for {self.audience}"
        if self.as_of:
            summary += f" as of {self.as_of}"
        message = f"Hindcast: {summary}. {self.reason}"
        return html.escape(message, quote=False).replace("@", "@\u200b")


def send_alert(alert: Alert, settings: AlertSettings) -> None:
    """Post the alert, if a webhook is set. The address is a secret, so no error repeats it."""
    if settings.address is None:
        return
    alert = alert.model_copy(update={"reason": alert.reason[:_MAX_REASON_LENGTH]})
    _post(settings.address, {"text": alert.text, **alert.model_dump()})


def _post(address: str, body: dict[str, Any]) -> None:
    # The HTTP libraries would slow every command that sends nothing.
    import requests

    from pipelines.reviews.connectors import transport

    request = requests.Request("POST", address, json=body)
    attempts = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(_ATTEMPTS), wait=_BACKOFF, reraise=True
    )
    try:
        for attempt in attempts:
            with attempt:
                status = transport.send(request, _TIMEOUT_SECONDS).status
                if not 200 <= status < 300:
                    raise transport.RequestError(f"answered HTTP {status}")
    except transport.RequestError as error:
        raise HindcastError(
            f"The webhook {error.cause}, so an alert was not delivered; check alerts.webhook."
        ) from None
