"""A Google service account's key, and the access tokens that it is traded for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from pipelines.config.sources import Source
from pipelines.connectors.addresses import checked_address
from pipelines.connectors.bearer import Token
from pipelines.connectors.client import Client, Endpoint
from pipelines.connectors.keys import find_key, private_key
from pipelines.connectors.quotas import Quota
from pipelines.connectors.replies import Reply, json_object, unexpected
from pipelines.errors import InputError

KEY_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
KEY = "GOOGLE_PLAY_KEY"

_SCOPE = "https://www.googleapis.com/auth/androidpublisher"
_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_HOUR = 3600


@dataclass(frozen=True, repr=False)
class GoogleKey:
    setting: str
    account: str
    token_uri: str
    key_id: str | None
    secret: rsa.RSAPrivateKey

    def token(self, client: Client) -> Token:
        endpoint = Endpoint(Quota("google-token"), self._complaint, form=lambda: self._grant(client.now()))
        granted = client.ask(self.token_uri, endpoint)
        value, seconds = granted.get("access_token"), granted.get("expires_in")
        if not isinstance(value, str) or not re.fullmatch(r"[!-~]+", value):
            raise unexpected("no usable access token")
        return Token(value, client.now() + (seconds if isinstance(seconds, int) and 0 < seconds < _HOUR else _HOUR))

    def _grant(self, now: float) -> dict[str, str]:
        claims = {"iss": self.account, "scope": _SCOPE, "aud": self.token_uri, "iat": int(now), "exp": int(now) + _HOUR}
        headers = {"kid": self.key_id} if self.key_id else None
        return {"grant_type": _GRANT, "assertion": jwt.encode(claims, self.secret, "RS256", headers=headers)}

    def _complaint(self, reply: Reply) -> str | None:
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
    fields = {name: value for name, value in (json_object(found.content) or {}).items() if isinstance(value, str)}
    secret = private_key(fields.get("private_key", "").encode(errors="replace"))
    is_whole = fields.get("type") == "service_account" and fields.get("client_email") and fields.get("token_uri")
    if not is_whole or not isinstance(secret, rsa.RSAPrivateKey):
        raise InputError(f"{found.setting} does not give a service account's key; use the JSON file as Google made it.")
    token_uri = checked_address(fields["token_uri"], f"The token_uri from {found.setting}", for_credentials=True)
    return GoogleKey(found.setting, fields["client_email"], token_uri, fields.get("private_key_id"), secret)
