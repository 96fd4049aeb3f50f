"""Which addresses may be asked, and which may be shown credentials."""

import ipaddress
import re

from pipelines.errors import InputError

# Narrower than the standard, so that no two URL parsers can disagree about the host.
_ADDRESS = re.compile(
    r"(?P<scheme>https?)://(?P<host>[\w.-]+|\[[0-9a-f:]+\])(:(?P<port>\d{1,5}))?(/[\w.~%/=-]*)?",
    re.ASCII | re.IGNORECASE,
)


def checked_address(url: str, setting: str, *, for_credentials: bool) -> str:
    """The address, if it is fit for use. Messages leave it out, because it may hold a password."""
    parts = _ADDRESS.fullmatch(url)
    if not parts or int(parts["port"] or 0) > 65535:
        raise InputError(
            f"{setting} is not a plain web address; write it as https://host/path, with no user or query."
        )
    if for_credentials and parts["scheme"].lower() != "https" and not is_loopback(parts["host"]):
        raise InputError(
            f"{setting} would send credentials over the network unencrypted; start it with https://."
        )
    return url


def store_address(url: str | None, default: str, *, for_credentials: bool) -> str:
    return checked_address(
        url or default, "The source's url", for_credentials=for_credentials
    ).rstrip("/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
