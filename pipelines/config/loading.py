"""Reading `hindcast.toml`, and the flags that mirror its `[input]`."""

import contextlib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from pipelines.config.automation import AlertSettings
from pipelines.config.home import Home
from pipelines.config.input import ReadOptions
from pipelines.config.mistakes import cause, explain
from pipelines.config.section import Section
from pipelines.config.settings import AudienceSettings, Settings
from pipelines.errors import InputError

S = TypeVar("S", bound=Section)


def load_settings(home: Home, config_file: Path | None = None) -> Settings:
    """The settings in the file given to `--config`, else the home's, else the defaults."""
    path = config_file or home.settings
    if config_file is None and not path.exists():
        return _with_endpoint(Settings())
    try:
        settings = Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}); check the path given to --config."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}; correct it, with patterns in single quotes."
        ) from error
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error.errors()[0], Settings)}.") from error
    sources = [_with_absolute_path(path, source, "key_file") for source in settings.sources]
    surveys = [_with_absolute_path(path, survey, "file") for survey in settings.surveys]
    return _with_endpoint(settings.model_copy(update={"sources": sources, "surveys": surveys}))


def alert_settings(home: Home, config_file: Path | None) -> AlertSettings:
    """`[alerts]` alone, read leniently: a mistake elsewhere in the file deserves an alert."""
    path = config_file or home.settings
    with contextlib.suppress(OSError, ValueError):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        try:
            return AlertSettings(webhook=tomllib.loads(text).get("alerts", {}).get("webhook"))
        except (tomllib.TOMLDecodeError, AttributeError):
            line = re.search(r"""(?m)^\s*(?:alerts\.)?webhook\s*=\s*["']([^"']+)""", text)
            return AlertSettings(webhook=line[1] if line else None)
    return AlertSettings()


def private_sections(home: Home) -> dict[str, AudienceSettings]:
    """The settings of each audience that the home's own file makes private.

    A mistake elsewhere in the file must not make them public, so an invalid file is read one table
    at a time.
    """
    with contextlib.suppress(InputError):
        audiences = load_settings(home).audiences
        return {name: section for name, section in audiences.items() if section.private}
    names: list[str] = []
    with contextlib.suppress(OSError):
        text = home.settings.read_text(encoding="utf-8-sig", errors="replace")
        for table in re.split(r"(?m)^(?=\s*\[)", text):
            with contextlib.suppress(tomllib.TOMLDecodeError, AttributeError):
                sections = tomllib.loads(table).get("audiences", {})
                names += [name for name, section in sections.items() if section.get("private")]
    return dict.fromkeys(names, AudienceSettings(private=True))


def read_options(flags: Mapping[str, object]) -> ReadOptions:
    return read_flags(ReadOptions, flags)


def read_flags(kind: type[S], flags: Mapping[str, object]) -> S:
    """Validate command-line flags as a section. An error names the flag, and not the setting."""
    try:
        return kind.model_validate(flags)
    except ValidationError as error:
        problem = error.errors()[0]
        flag = f"--{problem['loc'][0]}".replace("_", "-")
        raise InputError(
            f"{flag} cannot be {problem['input']!r}: {cause(problem)}; correct it."
        ) from error


def _with_absolute_path(settings_file: Path, section: S, key: str) -> S:
    """The section with the path in `key` made absolute, starting from the settings' folder.

    The path then means the same to a daemon, whose working directory is another.
    """
    written = getattr(section, key)
    if not written:
        return section
    # `Path.expanduser` raises an error for an unknown user.
    expanded = os.path.expanduser(written)  # noqa: PTH111
    return section.model_copy(update={key: str(settings_file.absolute().parent / expanded)})


def _with_endpoint(settings: Settings) -> Settings:
    """The settings with `OPENAI_BASE_URL` as the default for `llm.base_url`.

    The variable may be meant for another program, so it is checked only when a model is called.
    """
    address = settings.llm.base_url or os.environ.get("OPENAI_BASE_URL", "").strip() or None
    llm = settings.llm.model_copy(update={"base_url": address})
    return settings.model_copy(update={"llm": llm})
