"""The JSON in a reply from a model that was not held to a schema, and may have put a fence or prose around it."""

import contextlib
import json
import re

from pipelines.method.llm.reply import InvalidReplyError

_DECODER = json.JSONDecoder(parse_int=float)
_OBJECT_START = re.compile(r'\{\s*"')


def stated_json(text: str) -> object:
    """The whole text as JSON, or else the only object in it. All numbers are floats.

    Two objects that differ, or a broken one beside a whole one, leave the answer in doubt, and are invalid.
    """
    with contextlib.suppress(ValueError, RecursionError):
        return _DECODER.decode(text)
    objects, position = [], 0
    with contextlib.suppress(ValueError, RecursionError):
        while start := _OBJECT_START.search(text, position):
            found, position = _DECODER.raw_decode(text, start.start())
            objects.append(found)
        if objects and all(each == objects[0] for each in objects[1:]):
            return objects[0]
    raise InvalidReplyError("was not JSON")
