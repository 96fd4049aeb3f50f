"""A Google service account's key, which `google-auth` exchanges for access tokens."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import requests
from google.auth.crypt import RSASigner
from google.auth.exceptions import RefreshError
from google.oauth2.service_account import Credentials

from pipelines.config.sources import Source
from pipelines.errors import InputError
from pipelines.reviews.connectors.addresses import check_url
from pipelines.reviews.connectors.client import Client, StoreEndpoint
from pipelines.reviews.connectors.keys import find_key, load_signer
from pipelines.reviews.connectors.quotas import Quota
from pipelines.reviews.connectors.replies import StoreReply, parse_json_object, unexpected_reply

_KEY_FILE_VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"
_KEY_VARIABLE = "GOOGLE_PLAY_KEY"

_SCOPE = "https://www.googleapis.com/auth/androidpublisher"
_VISIBLE_ASCII = re.compile(r"[!-~]+")


@dataclass(frozen=True, repr=False)
class GoogleKey:
    setting: str
    """The setting or environment variable that supplied the key, for error messages."""
    credentials: Credentials

    def token(self, client: Client, *, renew: bool = False) -> str:
        if renew or not self.credentials.valid:
            self._refresh(client)
        token = self.credentials.token
        if not isinstance(token, str) or not _VISIBLE_ASCII.fullmatch(token):
            raise unexpected_reply("no usable access token")
        return token

    def _refresh(self, client: Client) -> None:
        """Request a new access token. The token is left as None if the grant is malformed."""
        endpoint = StoreEndpoint(Quota("google-token"), self._explain_error)

        def transport(
            method: str, url: str, headers: dict[str, str], body: bytes, **_: Any
        ) -> SimpleNamespace:
            reply = client.send_once(requests.Request(method, url, headers, data=body), endpoint)
            # Raise for an error reply here. google-auth would quote it, and retry by its own rules.
            endpoint.parse(reply)
            return SimpleNamespace(status=reply.status, headers=reply.headers, data=reply.body)

        self.credentials.token = None
        # These exceptions quote the reply, which may hold a secret.
        with contextlib.suppress(RefreshError, ValueError, TypeError, OverflowError):
            # Only `refresh` is used, because google-auth's sessions and its `before_request` may
            # call other Google hosts.
            client.retry(lambda: self.credentials.refresh(transport), endpoint.quota)

    def _explain_error(self, reply: StoreReply) -> str | None:
        if reply.status in (400, 401, 403):
            return (
                f"Google rejected the key from {self.setting}; check that the key and its service "
                "account are still enabled, and that this computer's clock is right."
            )
        if reply.status == 404:
            return (
                f"Nothing answers at the token_uri of the key from {self.setting}; "
                "download a new key."
            )
        return None


def load_google_key(source: Source, environ: Mapping[str, str]) -> GoogleKey:
    found = find_key(source.key_file, environ, _KEY_FILE_VARIABLE, _KEY_VARIABLE)
    document = parse_json_object(found.content) or {}
    fields = {name: value for name, value in document.items() if isinstance(value, str)}
    pem = fields.get("private_key", "").encode(errors="replace")
    signer = load_signer(RSASigner, pem, fields.get("private_key_id"))
    email = fields.get("client_email")
    token_uri = fields.get("token_uri")
    if fields.get("type") != "service_account" or not email or not token_uri or signer is None:
        raise InputError(
            f"{found.setting} does not give a service account's key; "
            "use the JSON file as Google made it."
        )
    check_url(token_uri, f"The token_uri from {found.setting}", for_credentials=True)
    # The signed assertion names the URL that it is sent to, so that it is useless at any other.
    credentials = Credentials(
        signer, email, token_uri, [_SCOPE], additional_claims={"aud": token_uri}
    )
    return GoogleKey(found.setting, credentials)
