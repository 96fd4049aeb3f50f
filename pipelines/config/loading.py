"""Reading `hindcast.toml`."""

import difflib
import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError


def load_settings(home: Home, stand_in: Path | None = None) -> Settings:
    """The stand-in's settings, else the home's, else the defaults."""
    path = stand_in or home.settings
    if stand_in is None and not path.exists():
        return Settings()
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check the path given to --config.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}; correct it, with patterns in single quotes.") from error
    except ValidationError as error:
        raise InputError(f"{path}: {_explain(error.errors()[0])}.") from error


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str) and part != "[key]")
    if problem["type"] == "extra_forbidden":
        known = [f"{section}.{name}" for section, values in Settings().model_dump().items() for name in values]
        nearest = difflib.get_close_matches(key, [*Settings.model_fields, *known], n=1, cutoff=0)[0]
        return f"{key} is not a setting; remove it, or use the nearest one, {nearest}"
    if problem["type"] == "model_type":
        return f"{key} is a section; write it as [{key}]"
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{key} cannot be {problem['input']!r}: {cause[0].lower()}{cause[1:]}; correct it"
