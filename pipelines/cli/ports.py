"""The address and port that `hindcast serve` and `hindcast ui` listen on."""

import errno
import socket

import click

from pipelines.errors import InputError

HOST = "127.0.0.1"
PORT = click.IntRange(1, 65535)


def require_free(port: int, host: str = HOST) -> None:
    """Refuse an address that a server could not listen on, before any slow work is done."""
    if not host.strip():
        # An empty host would mean every address of the machine.
        raise InputError(f"--host is empty; give an address such as {HOST}.")
    family = socket.AF_INET6 if _is_ipv6(host) else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, TypeError) as error:
        if isinstance(error, OSError) and error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(
                f"Port {port} is in use or not allowed; choose another with --port."
            ) from error
        raise InputError(
            f"{host!r} is not an address of this machine; choose another with --host."
        ) from error


def url(port: int, host: str = HOST) -> str:
    return f"http://[{host}]:{port}" if _is_ipv6(host) else f"http://{host}:{port}"


def _is_ipv6(host: str) -> bool:
    return ":" in host
