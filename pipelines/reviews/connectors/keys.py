"""Finding private keys. Messages name the setting and never its value, since a key gets pasted in place of a path."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from google.auth.crypt import EsSigner, RSASigner

from pipelines.errors import InputError

Signing = TypeVar("Signing", EsSigner, RSASigner)
_LARGEST_KEY = 2**16


@dataclass(frozen=True)
class FoundKey:
    setting: str
    content: bytes = field(repr=False)


def find_key(
    key_file: str | None, environ: Mapping[str, str], path_variable: str, key_variable: str
) -> FoundKey:
    """The first that is set of the source's `key_file`, a path in the environment and a key in the environment."""
    for setting, path in (("key_file", key_file), (path_variable, environ.get(path_variable))):
        if not path:
            continue
        content = _read(path)
        if content is None:
            raise InputError(
                f"{setting} does not name a file that can be read; correct the path, "
                f"or unset it and put the key itself in {key_variable}."
            )
        return FoundKey(setting, content)
    if key := environ.get(key_variable, "").strip():
        return FoundKey(key_variable, key.encode(errors="replace"))
    raise InputError(
        f"No key is set; give its path in key_file or {path_variable}, or its text in {key_variable}."
    )


def signer(kind: type[Signing], pem: bytes, key_id: str | None) -> Signing | None:
    """A signer of this kind, if the text is a private key that it can sign with."""
    with contextlib.suppress(Exception):
        # Stores of secrets often hold a PEM on one line, with its line breaks spelled out.
        loaded: Signing = kind.from_string(pem.replace(b"\\n", b"\n"), key_id)
        loaded.sign(b"")
        return loaded
    return None


def _read(path: str) -> bytes | None:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(_LARGEST_KEY)
    except (OSError, ValueError, RuntimeError):
        return None
