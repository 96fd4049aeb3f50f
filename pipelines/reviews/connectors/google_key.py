"""A Google service account's key, which `google-auth` trades for access tokens."""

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
from pipelines.reviews.connectors.addresses import checked_address
from pipelines.reviews.connectors.client import Client, StoreEndpoint
from pipelines.reviews.connectors.keys import find_key, signer
from pipelines.reviews.connectors.quotas import Quota
from pipelines.reviews.connectors.replies import StoreReply, json_object, unexpected

KEY_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
KEY = "GOOGLE_PLAY_KEY"

_SCOPE = "https://www.googleapis.com/auth/androidpublisher"


@dataclass(frozen=True, repr=False)
class GoogleKey:
    setting: str
    credentials: Credentials

    def token(self, client: Client, *, renew: bool = False) -> str:
        endpoint = StoreEndpoint(Quota("google-token"), self._complaint)

        def transport(
            method: str, url: str, headers: dict[str, str], body: bytes, **_: Any
        ) -> SimpleNamespace:
            reply = client.send_once(requests.Request(method, url, headers, data=body), endpoint)
            endpoint.document(
                reply
            )  # google-auth would quote a refusal, and retry it by its own rules.
            return SimpleNamespace(status=reply.status, headers=reply.headers, data=reply.body)

        if renew or not self.credentials.valid:
            self.credentials.token = None
            with contextlib.suppress(
                RefreshError, ValueError, TypeError, OverflowError
            ):  # These quote the reply.
                # Only `refresh` is used: google-auth's sessions and `before_request` may call other Google hosts.
                client.retry(lambda: self.credentials.refresh(transport), endpoint.quota)
        if not isinstance(token := self.credentials.token, str) or not re.fullmatch(
            r"[!-~]+", token
        ):
            raise unexpected("no usable access token")
        return token

    def _complaint(self, reply: StoreReply) -> str | None:
        if reply.status in (400, 401, 403):
            return (
                f"Google rejected the key from {self.setting}; check that the key and its service account "
                "are still enabled, and that this computer's clock is right."
            )
        if reply.status == 404:
            return f"Nothing answers at the token_uri of the key from {self.setting}; download a new key."
        return None


def google_key(source: Source, environ: Mapping[str, str]) -> GoogleKey:
    found = find_key(source.key_file, environ, KEY_FILE, KEY)
    fields = {
        name: value
        for name, value in (json_object(found.content) or {}).items()
        if isinstance(value, str)
    }
    secret = signer(
        RSASigner,
        fields.get("private_key", "").encode(errors="replace"),
        fields.get("private_key_id"),
    )
    is_whole = (
        fields.get("type") == "service_account"
        and fields.get("client_email")
        and fields.get("token_uri")
    )
    if not is_whole or secret is None:
        raise InputError(
            f"{found.setting} does not give a service account's key; use the JSON file as Google made it."
        )
    token_uri = checked_address(
        fields["token_uri"], f"The token_uri from {found.setting}", for_credentials=True
    )
    # An assertion is made out to the address that it is sent to, so that it is of no use at any other.
    credentials = Credentials(
        secret, fields["client_email"], token_uri, [_SCOPE], additional_claims={"aud": token_uri}
    )
    return GoogleKey(found.setting, credentials)
