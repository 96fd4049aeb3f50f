"""The published JSON schemas, in which each field is described by its docstring."""

import ast
import functools
import inspect
import itertools
import json
import sys
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue

from pipelines.store.files import Document

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schema_file(model: type[BaseModel], mode: JsonSchemaMode = "serialization") -> bytes:
    schema = model.model_json_schema(mode=mode, schema_generator=_WithFieldDocstrings)
    return json.dumps(_DIALECT | schema, indent=2).encode()


class _WithFieldDocstrings(GenerateJsonSchema):
    """Pydantic's `use_attribute_docstrings` does the same, but slows every command's start."""

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().model_schema(schema)
        seen: set[str] = set()
        for model in schema["cls"].__mro__:
            if not issubclass(model, Document):
                continue
            docstrings = _field_docstrings(model.__module__).get(model.__name__, {})
            own_fields = inspect.get_annotations(model).keys() - seen
            seen |= own_fields
            for name in own_fields & docstrings.keys() & described["properties"].keys():
                described["properties"][name].setdefault("description", docstrings[name])
        return described


@functools.cache
def _field_docstrings(module: str) -> dict[str, dict[str, str]]:
    """For each class in the module, the string that follows each annotated name."""
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    by_class: dict[str, dict[str, str]] = {}
    for definition in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        docstrings = by_class[definition.name] = {}
        for statements in itertools.pairwise(definition.body):
            match statements:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    docstrings[name] = inspect.cleandoc(text)
    return by_class
