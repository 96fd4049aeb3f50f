"""Finding the JSON in a reply, which a model may have wrapped in a code fence or in prose."""

import contextlib
import json
import re

from pipelines.method.llm.reply import InvalidReplyError

_DECODER = json.JSONDecoder(parse_int=float)
_OBJECT_START = re.compile(r'\{\s*"')


def stated_json(text: str) -> object:
    """The whole text as JSON, or else the only object in it. All numbers are floats.

    A text is invalid if it has two objects that differ, or a broken object beside a whole one.
    """
    with contextlib.suppress(ValueError, RecursionError):
        return _DECODER.decode(text)
    objects = []
    with contextlib.suppress(ValueError, RecursionError):
        start = _OBJECT_START.search(text)
        while start:
            found, end = _DECODER.raw_decode(text, start.start())
            objects.append(found)
            start = _OBJECT_START.search(text, end)
        if objects and all(each == objects[0] for each in objects[1:]):
            return objects[0]
    raise InvalidReplyError("was not JSON")
