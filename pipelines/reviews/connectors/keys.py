"""Finding and loading private keys.

Messages name a setting and never show its value, because people paste a key in place of a path.
"""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from google.auth.crypt import EsSigner, RSASigner

from pipelines.errors import InputError

SignerT = TypeVar("SignerT", EsSigner, RSASigner)
_MAX_KEY_BYTES = 2**16


@dataclass(frozen=True)
class FoundKey:
    setting: str
    """The setting or environment variable that supplied the key."""
    content: bytes = field(repr=False)


def find_key(
    key_file: str | None, environ: Mapping[str, str], path_variable: str, key_variable: str
) -> FoundKey:
    """Read a key from `key_file`, or else the file in `path_variable`, or else `key_variable`."""
    for setting, path in (("key_file", key_file), (path_variable, environ.get(path_variable))):
        if not path:
            continue
        content = _read_key_file(path)
        if content is None:
            raise InputError(
                f"{setting} does not name a file that can be read; correct the path, "
                f"or unset it and put the key itself in {key_variable}."
            )
        return FoundKey(setting, content)
    key = environ.get(key_variable, "").strip()
    if key:
        return FoundKey(key_variable, key.encode(errors="replace"))
    raise InputError(
        f"No key is set; give its path in key_file or {path_variable}, "
        f"or its text in {key_variable}."
    )


def load_signer(kind: type[SignerT], pem: bytes, key_id: str | None) -> SignerT | None:
    """A signer of the given kind, or None if `pem` is not a private key that it can sign with."""
    with contextlib.suppress(Exception):
        # Secret managers often hold a PEM on one line, with its line breaks escaped.
        signer: SignerT = kind.from_string(pem.replace(b"\\n", b"\n"), key_id)
        signer.sign(b"")
        return signer
    return None


def _read_key_file(path: str) -> bytes | None:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(_MAX_KEY_BYTES)
    except (OSError, ValueError, RuntimeError):
        return None
