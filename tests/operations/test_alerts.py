"""Posting alerts to a webhook on loopback."""

import pytest
import tenacity

from pipelines.config.automation import AlertSettings
from pipelines.config.loading import alert_settings
from pipelines.errors import HindcastError
from pipelines.operations import alerts
from tests.builders import save
from tests.reviews.connectors.webhook import Webhook

ALERT = alerts.Alert(event="failure", job="ingest", audience="app", reason="<!channel> @everyone.csv is empty.")


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(alerts, "_BACKOFF", tenacity.wait_none())


def test_an_alert_is_retried_and_mentions_in_its_text_are_escaped():
    with Webhook() as webhook:
        webhook.fail(503, times=2)
        alerts.send_alert(ALERT, AlertSettings(webhook=webhook.url))
    (alert,) = webhook.alerts
    assert alert["reason"] == ALERT.reason
    assert alert["text"] == "Hindcast: ingest failed for app. &lt;!channel&gt; @\u200beveryone.csv is empty."


def test_an_undelivered_alert_is_an_error_that_keeps_the_address_secret():
    with Webhook() as webhook:
        webhook.fail(404, times=3)
        with pytest.raises(HindcastError, match="HTTP 404") as error:
            alerts.send_alert(ALERT, AlertSettings(webhook=f"{webhook.url}/secret"))
    assert "secret" not in str(error.value)


def test_the_webhook_is_known_even_when_another_setting_is_wrong(home, monkeypatch):
    save("[holdout]\ntest_day = 3\n[alerts]\nwebhook = 'http://127.0.0.1:1/a'", home.settings)
    assert alert_settings(home, None).address == "http://127.0.0.1:1/a"
    save("[alerts]\nwebhook = 'http://127.0.0.1:1/c'\n[oops", home.settings)
    assert alert_settings(home, None).address == "http://127.0.0.1:1/c"
    save("[holdout", home.settings)
    monkeypatch.setenv("HINDCAST_WEBHOOK", "http://127.0.0.1:1/b")
    assert alert_settings(home, None).address == "http://127.0.0.1:1/b"
