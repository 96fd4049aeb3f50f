"""Reading `hindcast.toml`, and the flags that mirror its `[input]`."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pipelines.config.home import Home
from pipelines.config.reading import ReadOptions
from pipelines.config.settings import Settings
from pipelines.config.sources import Source
from pipelines.errors import InputError


def load_settings(home: Home, stand_in: Path | None = None) -> Settings:
    """The stand-in's settings, else the home's, else the defaults."""
    path = stand_in or home.settings
    if stand_in is None and not path.exists():
        return Settings()
    try:
        settings = Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check the path given to --config.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}; correct it, with patterns in single quotes.") from error
    except ValidationError as error:
        raise InputError(f"{path}: {_explain(error.errors()[0])}.") from error
    return settings.model_copy(update={"sources": [_beside(path, source) for source in settings.sources]})


def read_options(flags: Mapping[str, object]) -> ReadOptions:
    try:
        return ReadOptions.model_validate(flags)
    except ValidationError as error:
        problem = error.errors()[0]
        flag = f"--{problem['loc'][0]}".replace("_", "-")
        raise InputError(f"{flag} cannot be {problem['input']!r}: {_cause(problem)}; correct it.") from error


def _beside(settings: Path, source: Source) -> Source:
    """A key file's path starts from the settings' folder, so that it means the same to a daemon."""
    if not source.key_file:
        return source
    key_file = settings.absolute().parent / os.path.expanduser(source.key_file)  # noqa: PTH111 (Path's own can raise)
    return source.model_copy(update={"key_file": str(key_file)})


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str) and part != "[key]")
    if problem["type"] == "extra_forbidden":
        known = [f"{section}.{name}" for section, values in Settings().model_dump().items() for name in values]
        known += [f"sources.{name}" for name in Source.model_fields]
        if key.startswith("input.files."):
            known = [f"input.files.{problem['loc'][2]}.{name}" for name in ReadOptions.model_fields]
        nearest = difflib.get_close_matches(key, [*Settings.model_fields, *known], n=1, cutoff=0)[0]
        return f"{key} is not a setting; remove it, or use the nearest one, {nearest}"
    if problem["type"] == "model_type":
        return f"{key} is a section; write it as [{key}]"
    if problem["loc"] == ("sources",):
        return "sources is a list; start each source with [[sources]]"
    if problem["loc"][0] == "sources":  # Its values are not repeated, in case one is a key.
        return f"{key} is wrong in source {int(problem['loc'][1]) + 1}: {_cause(problem)}; correct it"
    return f"{key} cannot be {problem['input']!r}: {_cause(problem)}; correct it"


def _cause(problem: ErrorDetails) -> str:
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{cause[0].lower()}{cause[1:]}"
