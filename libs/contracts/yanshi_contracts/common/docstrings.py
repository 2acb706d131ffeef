"""Puts the docstring under a field into its JSON Schema.

Pydantic's `use_attribute_docstrings` would read the source of every model at every start.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any


def describe_fields(schema: dict[str, Any], model: type[Any]) -> None:
    """Adds each field's docstring to the schema. It is given as `json_schema_extra`."""
    for kind in reversed(model.__mro__):
        if kind.__module__.startswith("yanshi_"):
            for field, text in _docstrings(kind.__module__).get(kind.__name__, {}).items():
                if field in schema["properties"]:
                    schema["properties"][field]["description"] = text


@cache
def _docstrings(module: str) -> dict[str, dict[str, str]]:
    return {
        kind.name: {
            ast.unparse(field.target): inspect.cleandoc(str(below.value.value))
            for field, below in pairwise(kind.body)
            if isinstance(field, ast.AnnAssign)
            and isinstance(below, ast.Expr)
            and isinstance(below.value, ast.Constant)
        }
        for kind in ast.parse(inspect.getsource(sys.modules[module])).body
        if isinstance(kind, ast.ClassDef)
    }
