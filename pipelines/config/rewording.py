"""Rewording a message's cure for a reader who has no command line.

Messages are written for the terminal, and name its flags. They are reworded only when they are
shown, since some are stored, and a stored one may later be read anywhere.
"""

import json
import re
import shlex
from collections.abc import Mapping

from pipelines.config.input import ReadOptions

_FLAG = r"(?<![^\s(])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?=[,.;:)]*(?:\s|$))"
# A command or a mapping is matched whole, so that what is inside it is left alone.
_FLAG_OR_CODE = re.compile(rf"`(?:hindcast |map[: ])[^`]*`|{_FLAG}(?: FILE)?")
_ADVICE_TO_PASS = re.compile(rf"\b(?:pass|give|add) {_FLAG}(?P<before_value> with | (?!and ))?")
# A column's name is quoted as for a shell, and the punctuation after it belongs to the sentence.
_COLUMN = r"""'[^']*'(?:"'"'[^']*')*|[\w@%+=:,./-]*?"""
_MAP_FLAG = rf"--map \w+=(?:{_COLUMN})(?= --map |[,.;]?(?: (?!--map )|$))"
_MAP_FLAGS = re.compile(rf"(?P<verb>\b(?:pass|try) )?(?P<flags>{_MAP_FLAG}(?: {_MAP_FLAG})*)")

CURES = {
    "as-of": {
        r"give --as-of (\S+\d)": r"evaluate the partition of \1",
        r"give (an earlier|a later|another) --as-of( date)?": r"evaluate \1 date",
    },
    "test-days": {
        r"\(test_days in the settings, or `run --test-days \d+`\)": (
            "(test_days in hindcast.toml)"
        ),
        r"raise --test-days": "raise test_days in hindcast.toml",
    },
    "audience": {
        r"into another --audience": "into another audience",
        r"pass --audience (\S+) to add the rest there, or --audience \S+ to keep": (
            r"choose the partition \1 to add the rest there, or pass --named true to keep"
        ),
        r"choose another with --audience": "choose another",
        r"try --audience (\S+)": r"try \1",
    },
    "home": {r"or pass --home": "or change HINDCAST_HOME", r"(?<= )--home\b": "HINDCAST_HOME"},
    "config": {r"given to --config": "in HINDCAST_CONFIG"},
}
"""For each flag, the patterns of its cures, and what replaces them where it is not a field."""

REPHRASINGS = {
    r"load some with `hindcast ingest FILE --audience (\S+)`": (
        r"put files in inbox/\1/, or launch the job ingest for it"
    ),
    r"\(test_days in the settings, or `run --test-days \d+`\)": "(--test-days)",
    r"run `hindcast refresh`": "launch the job refresh",
    r"--train-\* and": "--train-start, --train-end and",
    r"(from|against|as) --template": r"\1 `hindcast audit simulator LOG --template FILE`",
    r"give a log, ": "set --log, ",
    r"(log is given; name its file)": r"\1 in --log",
    r"and name them here": "and name them in --sheets",
}
"""Patterns that are replaced for every reader. The flags that they bring in are then reworded."""


def for_launchpad(message: str, fields: Mapping[str, str]) -> str:
    """The message for the Dagster UI. `fields` maps each run config field to its section."""
    places = {name: f"in the Launchpad, under {section}" for name, section in fields.items()}
    return _reword(message, places, assignment=": ")


def for_inbox(message: str) -> str:
    """The message for a file in the inbox, whose reading options are settings."""
    places = dict.fromkeys(ReadOptions.model_fields, "in hindcast.toml, under [input]")
    return _reword(message, places, assignment=" = ")


def _reword(message: str, places: Mapping[str, str], assignment: str) -> str:
    """Name the field of each flag that has one, and end by saying where those fields are."""
    for flag, cures in CURES.items():
        if _field_of(flag) not in places:
            message = _replace_all(message, cures)
    message = _replace_all(message, REPHRASINGS)
    named: dict[str, str] = {}

    def set_map(match: re.Match[str]) -> str:
        named["map"] = places["map"]
        pairs = [word.split("=", 1) for word in shlex.split(match["flags"]) if word != "--map"]
        entries = ", ".join(
            f"{field}{assignment}{json.dumps(column, ensure_ascii=False)}"
            for field, column in pairs
        )
        verb = "set " if match["verb"] else ""
        return f"{verb}`map{assignment}{{{entries}}}`"

    def set_field(match: re.Match[str]) -> str:
        if _field_of(match["flag"]) not in places:
            return match[0]
        return f"set --{match['flag']}{' to ' if match['before_value'] else ''}"

    def name_field(match: re.Match[str]) -> str:
        field = _field_of(match["flag"])
        if field not in places:
            return match[0]
        named[field] = places[field]
        return f"`{field}`"

    if "map" in places:
        message = _MAP_FLAGS.sub(set_map, message)
    message = _ADVICE_TO_PASS.sub(set_field, message)
    message = _FLAG_OR_CODE.sub(name_field, message)
    return " ".join([message, *_directions(named)])


def _directions(places: Mapping[str, str]) -> list[str]:
    """A sentence for each place, which lists the fields that are found there."""
    sentences = []
    for place in dict.fromkeys(places.values()):
        *others, last = [f"`{field}`" for field in places if places[field] == place]
        subject = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        sentences.append(f"{subject} {place}.")
    return sentences


def _replace_all(message: str, replacements: Mapping[str, str]) -> str:
    for pattern, replacement in replacements.items():
        message = re.sub(pattern, replacement, message)
    return message


def _field_of(flag: str | None) -> str:
    return (flag or "").replace("-", "_")
