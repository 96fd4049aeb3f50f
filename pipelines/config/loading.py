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


def load_settings(home: Home, stand_in: Path | None = None) -> Settings:
    """The stand-in's settings, else the home's, else the defaults."""
    path = stand_in or home.settings
    if stand_in is None and not path.exists():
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
    sources = [_beside(path, source, "key_file") for source in settings.sources]
    surveys = [_beside(path, survey, "file") for survey in settings.surveys]
    return _with_endpoint(settings.model_copy(update={"sources": sources, "surveys": surveys}))


def alert_settings(home: Home, stand_in: Path | None) -> AlertSettings:
    """Read on their own, since a mistake elsewhere in the file is something to send an alert about."""
    with contextlib.suppress(OSError, ValueError):
        text = (stand_in or home.settings).read_text(encoding="utf-8-sig", errors="replace")
        try:
            return AlertSettings(webhook=tomllib.loads(text).get("alerts", {}).get("webhook"))
        except (tomllib.TOMLDecodeError, AttributeError):
            line = re.search(r"""(?m)^\s*(?:alerts\.)?webhook\s*=\s*["']([^"']+)""", text)
            return AlertSettings(webhook=line[1] if line else None)
    return AlertSettings()


def private_sections(home: Home) -> dict[str, AudienceSettings]:
    """The audiences that the home's own settings make private. A mistake elsewhere in the file must not hide them."""
    with contextlib.suppress(InputError):
        return {
            name: section
            for name, section in load_settings(home).audiences.items()
            if section.private
        }
    names: list[str] = []
    with contextlib.suppress(OSError):
        for table in re.split(
            r"(?m)^(?=\s*\[)", home.settings.read_text(encoding="utf-8-sig", errors="replace")
        ):
            with contextlib.suppress(tomllib.TOMLDecodeError, AttributeError):
                sections = tomllib.loads(table).get("audiences", {})
                names += [name for name, section in sections.items() if section.get("private")]
    return dict.fromkeys(names, AudienceSettings(private=True))


def read_options(flags: Mapping[str, object]) -> ReadOptions:
    return read_flags(ReadOptions, flags)


def read_flags(kind: type[S], flags: Mapping[str, object]) -> S:
    try:
        return kind.model_validate(flags)
    except ValidationError as error:
        problem = error.errors()[0]
        flag = f"--{problem['loc'][0]}".replace("_", "-")
        raise InputError(
            f"{flag} cannot be {problem['input']!r}: {cause(problem)}; correct it."
        ) from error


def _beside(settings: Path, section: S, key: str) -> S:
    """A path starts from the settings' folder, so that it means the same to a daemon."""
    if not (written := getattr(section, key)):
        return section
    path = settings.absolute().parent / os.path.expanduser(written)  # noqa: PTH111 (Path's own can raise)
    return section.model_copy(update={key: str(path)})


def _with_endpoint(settings: Settings) -> Settings:
    """The variable is checked only where it is used, since it may be set for some other program."""
    address = settings.llm.base_url or os.environ.get("OPENAI_BASE_URL", "").strip() or None
    return settings.model_copy(
        update={"llm": settings.llm.model_copy(update={"base_url": address})}
    )
