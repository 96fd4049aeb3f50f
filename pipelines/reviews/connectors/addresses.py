"""Validation of the URLs that connectors request, and of those that receive credentials."""

import ipaddress
import re

from pipelines.errors import InputError

# Narrower than the standard, so that no two URL parsers can disagree about the host.
_PLAIN_URL = re.compile(
    r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[0-9a-f:]+\])(:(?P<port>\d{1,5}))?(/[\w.~%/=-]*)?",
    re.ASCII | re.IGNORECASE,
)


def check_url(url: str, setting: str, *, for_credentials: bool) -> None:
    """Refuse a URL that is malformed, or that would carry credentials unencrypted.

    The messages leave the URL out, because it may hold a password.
    """
    parts = _PLAIN_URL.fullmatch(url)
    if not parts or int(parts["port"] or 0) > 65535:
        raise InputError(
            f"{setting} is not a plain web address; write it as https://host/path, "
            "with no user or query."
        )
    if for_credentials and parts["scheme"].lower() != "https" and not is_loopback(parts["host"]):
        raise InputError(
            f"{setting} would send credentials over the network unencrypted; "
            "start it with https://."
        )


def base_url(configured: str | None, default: str, *, for_credentials: bool) -> str:
    """The source's `url` setting or else the store's own URL, checked and without a final slash."""
    url = configured or default
    check_url(url, "The source's url", for_credentials=for_credentials)
    return url.rstrip("/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
