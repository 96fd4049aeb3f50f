"""An App Store Connect key, and the tokens that it signs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from google.auth import crypt, jwt

from pipelines.config.sources import Source
from pipelines.errors import InputError
from pipelines.reviews.connectors.client import Client
from pipelines.reviews.connectors.keys import find_key, load_signer

KEY_ID_VARIABLE = "APP_STORE_CONNECT_KEY_ID"
ISSUER_ID_VARIABLE = "APP_STORE_CONNECT_ISSUER_ID"
_KEY_FILE_VARIABLE = "APP_STORE_CONNECT_KEY_FILE"
_KEY_VARIABLE = "APP_STORE_CONNECT_KEY"

# Apple refuses a token that lasts over 20 minutes. These leave room for a slightly wrong clock.
_CLOCK_SKEW_SECONDS = 60
_TOKEN_LIFETIME_SECONDS = 15 * 60


@dataclass(repr=False)
class AppleKey:
    setting: str
    """The setting or environment variable that supplied the key, for error messages."""
    key_id: str
    issuer_id: str | None
    """The team's issuer id, or None for an individual key."""
    signer: crypt.EsSigner
    _token: str = ""
    _expires: int = 0

    def token(self, client: Client, *, renew: bool = False) -> str:
        now = int(client.now())
        if renew or now >= self._expires - _CLOCK_SKEW_SECONDS:
            self._expires = now + _TOKEN_LIFETIME_SECONDS
            owner = {"iss": self.issuer_id} if self.issuer_id else {"sub": "user"}
            claims = {
                **owner,
                "aud": "appstoreconnect-v1",
                "iat": now - _CLOCK_SKEW_SECONDS,
                "exp": self._expires,
            }
            self._token = jwt.encode(self.signer, claims).decode()
        return self._token


def load_apple_key(source: Source, environ: Mapping[str, str]) -> AppleKey:
    found = find_key(source.key_file, environ, _KEY_FILE_VARIABLE, _KEY_VARIABLE)
    key_id = _read_id("key_id", source.key_id, KEY_ID_VARIABLE, environ)
    signer = load_signer(crypt.EsSigner, found.content, key_id)
    if signer is None or signer.algorithm != "ES256":
        raise InputError(
            f"{found.setting} does not give an App Store Connect key; "
            "use the .p8 file as Apple made it."
        )
    if not key_id:
        raise InputError(
            "The key's id is not set; "
            f"copy it from App Store Connect to key_id or {KEY_ID_VARIABLE}."
        )
    issuer_id = _read_id("issuer_id", source.issuer_id, ISSUER_ID_VARIABLE, environ)
    return AppleKey(found.setting, key_id, issuer_id, signer)


def _read_id(
    setting: str, configured: str | None, variable: str, environ: Mapping[str, str]
) -> str | None:
    """An id from the source's settings, or else from the environment. None if it is empty."""
    value = environ.get(variable, "") if configured is None else configured
    value = value.strip()
    # Ids travel in the token's readable part, where a key pasted by mistake must not go.
    if not re.fullmatch(r"[\w-]{0,40}", value, re.ASCII):
        raise InputError(
            f"{setting if configured else variable} is not an id; "
            "copy it from Users and Access in App Store Connect."
        )
    return value or None
