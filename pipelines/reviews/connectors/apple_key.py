"""An App Store Connect key, and the tokens that it signs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from google.auth import crypt, jwt

from pipelines.config.sources import Source
from pipelines.errors import InputError
from pipelines.reviews.connectors.client import Client
from pipelines.reviews.connectors.keys import find_key, signer

KEY_ID = "APP_STORE_CONNECT_KEY_ID"
ISSUER_ID = "APP_STORE_CONNECT_ISSUER_ID"
KEY_FILE = "APP_STORE_CONNECT_KEY_FILE"
KEY = "APP_STORE_CONNECT_KEY"

# Apple refuses a token that lasts over 20 minutes. These leave room for a clock that is a little out.
_MARGIN = 60
_LIFETIME = 15 * 60


@dataclass(repr=False)
class AppleKey:
    setting: str
    key_id: str
    issuer_id: str | None
    """A team key has one, and an individual key has none."""
    signer: crypt.EsSigner
    _token: str = ""
    _expires: int = 0

    def token(self, client: Client, *, renew: bool = False) -> str:
        now = int(client.now())
        if renew or now >= self._expires - _MARGIN:
            self._expires = now + _LIFETIME
            owner = {"iss": self.issuer_id} if self.issuer_id else {"sub": "user"}
            claims = {
                **owner,
                "aud": "appstoreconnect-v1",
                "iat": now - _MARGIN,
                "exp": self._expires,
            }
            self._token = jwt.encode(self.signer, claims).decode()
        return self._token


def apple_key(source: Source, environ: Mapping[str, str]) -> AppleKey:
    found = find_key(source.key_file, environ, KEY_FILE, KEY)
    key_id = _identifier("key_id", source.key_id, KEY_ID, environ)
    secret = signer(crypt.EsSigner, found.content, key_id)
    if secret is None or secret.algorithm != "ES256":
        raise InputError(
            f"{found.setting} does not give an App Store Connect key; use the .p8 file as Apple made it."
        )
    if not key_id:
        raise InputError(
            f"The key's id is not set; copy it from App Store Connect to key_id or {KEY_ID}."
        )
    return AppleKey(
        found.setting,
        key_id,
        _identifier("issuer_id", source.issuer_id, ISSUER_ID, environ),
        secret,
    )


def _identifier(
    setting: str, given: str | None, variable: str, environ: Mapping[str, str]
) -> str | None:
    value = (environ.get(variable, "") if given is None else given).strip()
    # Ids travel in the token's readable part, where a key pasted by mistake must not go.
    if not re.fullmatch(r"[\w-]{0,40}", value, re.ASCII):
        raise InputError(
            f"{setting if given else variable} is not an id; copy it from Users and Access in App Store Connect."
        )
    return value or None
