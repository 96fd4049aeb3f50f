"""Where the servers listen."""

import errno
import socket

import click

from pipelines.errors import InputError

HOST = "127.0.0.1"
PORT = click.IntRange(1, 65535)


def require_free(port: int, host: str = HOST) -> None:
    if not host.strip():  # It would mean every address.
        raise InputError(f"--host is empty; give an address such as {HOST}.")
    try:
        socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        ).close()
    except (OSError, TypeError) as error:
        if isinstance(error, OSError) and error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise InputError(
                f"Port {port} is in use or not allowed; choose another with --port."
            ) from error
        raise InputError(
            f"{host!r} is not an address of this machine; choose another with --host."
        ) from error
