"""Servers listen on loopback only."""

import socket

import click

from pipelines.errors import InputError

HOST = "127.0.0.1"
PORT = click.IntRange(1, 65535)


def require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(f"Port {port} is in use or not allowed; choose another with --port.") from error
