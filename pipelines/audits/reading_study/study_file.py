"""Reading a study from its TOML file."""

import tomllib
import unicodedata
from pathlib import Path

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from pipelines.audits.reading_study.study import Chapter, Choice, ReadingStudy, Story
from pipelines.config.mistakes import cause
from pipelines.errors import InputError

MAX_BYTES = 20 * 2**20
_LISTS: dict[str, type[BaseModel]] = {"stories": Story, "chapters": Chapter, "choices": Choice}


def read_study(path: Path) -> ReadingStudy:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 2**20} MiB; make it two studies.")
        text = unicodedata.normalize("NFC", content.decode("utf-8-sig"))
        return ReadingStudy.model_validate(tomllib.loads(text))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check its path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cure = "use straight quotes around each value, and ''' around a chapter's text"
        if "overwrite" in str(error):
            cure = "give a key once, and start each chapter with [[stories.chapters]]"
        raise InputError(f"{path} is not valid TOML: {error}; {cure}.") from error
    except ValidationError as error:
        # A misspelt key is also a missing one, and only the first message names the misspelling.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise InputError(f"{path}{_explain(problem)}.") from error


def _explain(problem: ErrorDetails) -> str:
    """The place and the cure of a mistake, as in ", story 1, chapter 2: title is missing; …"."""
    place, key = "", None
    table: type[BaseModel] = ReadingStudy
    for part in problem["loc"]:
        if isinstance(part, str):
            key = part
        elif key in _LISTS:
            table, key = _LISTS[key], None
            place += f", {table.__name__.lower()} {part + 1}"
    if table is Choice and problem["type"] == "model_type":
        return f'{place}: write it as {{ label = "WHAT THE READER SEES", chapter = "ID" }}'
    if key is None:
        return f"{place}: {cause(problem)}; correct it"
    if problem["type"] == "extra_forbidden":
        return f"{place}: {_explain_unknown(key, table)}"
    if key in ("licence", "license"):
        return (
            f'{place}: licence must be "public-domain" or "author-consent"; '
            "leave out a story that is neither"
        )
    if problem["type"] == "missing":
        return f"{place}: {key} is missing; add it"
    if problem["type"] == "list_type":
        example = "in square brackets" if key in ("tags", "choices") else "each under [[…]]"
        return f"{place}: {key} is a list; write its entries {example}"
    if key == "language":
        return f'{place}: language must be a code such as "en" or "pt-BR"; correct it'
    return f"{place}: {key} is wrong: {cause(problem)}; correct it"


def _explain_unknown(key: str, table: type[BaseModel]) -> str:
    if key == "chapters":
        return "chapters belong to a story; start each with [[stories.chapters]]"
    if key in ReadingStudy.model_fields and table is not Choice:
        return f"{key} belongs to the whole study; move it above the first [[stories]]"
    if key in Story.model_fields and table is Chapter:
        return f"{key} belongs to the story; move it above the first [[stories.chapters]]"
    return f"{key[:60]!r} is not a key here; the keys are {', '.join(table.model_fields)}"
