"""Makes an outside tool's name and schema plain enough for the strictest provider.

The tool's own server checks the arguments, so a schema that says less loses nothing but a hint.
"""

import hashlib
import re
from typing import Any

Schema = dict[str, Any]

_MAX_NAME_CHARS = 64
_SAFE_NAME = re.compile(rf"[A-Za-z][A-Za-z0-9_-]{{0,{_MAX_NAME_CHARS - 1}}}")
_TYPES = ("object", "array", "string", "integer", "number", "boolean")
_TYPE_OF_VALUE = {str: "string", int: "integer", float: "number", bool: "boolean"}
_MAX_DEPTH = 8
_MAX_PARTS = 2000
"""References can multiply, so that a short schema would unfold without end."""


def portable_name(name: str) -> str:
    """Returns a safe name as it is. Any other gains a hash, so that no two become one."""
    if _SAFE_NAME.fullmatch(name):
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    plain = re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_")
    plain = plain if plain[:1].isalpha() else f"tool_{plain}"
    return f"{plain[: _MAX_NAME_CHARS - 9]}_{digest}"


def portable_schema(schema: Schema) -> Schema:
    """Returns an object's schema with one type for each value, and no reference or union."""
    return _Simplifier(schema).plain(schema | {"type": "object"}, _MAX_DEPTH)


class _Simplifier:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._parts_left = _MAX_PARTS

    def plain(self, given: object, depth: int) -> Schema:
        schema = self._merged(given, _MAX_DEPTH)
        plain: Schema = {"type": _type_of(schema)}
        if isinstance(description := schema.get("description"), str):
            plain["description"] = description
        if choices := _choices(schema):
            if plain["type"] == "string" and all(isinstance(c, str) and c for c in choices):
                plain["enum"] = choices
            else:
                # Gemini takes only words in `enum`.
                plain["description"] = f"{plain.get('description', '')} One of {choices}.".strip()
        if plain["type"] == "array":
            plain["items"] = self.plain(schema.get("items") if depth > 0 else {}, depth - 1)
        elif plain["type"] == "object":
            fields = _properties(schema) if depth > 0 and self._parts_left > 0 else {}
            plain["properties"] = {name: self.plain(fields[name], depth - 1) for name in fields}
            plain["required"] = [name for name in fields if name in _listed(schema, "required")]
        return plain

    def _merged(self, given: object, depth: int) -> Schema:
        """Returns the schema with its reference, `allOf`, `anyOf` and `oneOf` folded in."""
        self._parts_left -= 1
        if not isinstance(given, dict):
            return {}
        if depth == 0 or self._parts_left < 0:
            return given
        wholes = [self._target(given["$ref"])] if "$ref" in given else []
        parts = [self._merged(each, depth - 1) for each in [*wholes, *_listed(given, "allOf")]]
        options = [*_listed(given, "anyOf"), *_listed(given, "oneOf")]
        parts.append(_either([self._merged(each, depth - 1) for each in options]))
        parts.append({key: value for key, value in given.items() if key != "$ref"})
        merged = {key: value for part in parts for key, value in part.items()}
        merged["properties"] = {k: v for part in parts for k, v in _properties(part).items()}
        merged["required"] = [name for part in parts for name in _listed(part, "required")]
        return merged

    def _target(self, reference: object) -> object:
        found: object = self._root
        for step in str(reference).split("/")[1:]:
            name = step.replace("~1", "/").replace("~0", "~")
            found = found.get(name) if isinstance(found, dict) else None
        return found


def _either(options: list[Schema]) -> Schema:
    """Returns the first option that is not null, widened by the others of its type."""
    if not (real := [each for each in options if each.get("type") != "null"]):
        return {}
    alike = [each for each in real if _type_of(each) == _type_of(real[0])]
    choices = [choice for each in alike for choice in _choices(each)]
    required = _listed(real[0], "required")
    return {key: value for key, value in real[0].items() if key != "const"} | {
        "enum": choices if all(map(_choices, alike)) else [],
        "properties": {
            name: {"anyOf": [_properties(one)[name] for one in alike if name in _properties(one)]}
            for name in dict.fromkeys(name for each in alike for name in _properties(each))
        },
        "required": [n for n in required if all(n in _listed(each, "required") for each in alike)],
    }


def _type_of(schema: Schema) -> str:
    for name in _listed(schema, "type") or [schema.get("type")]:
        if name in _TYPES:
            return str(name)
    if _properties(schema):
        return "object"
    if "items" in schema:
        return "array"
    example = next(iter(_choices(schema)), schema.get("default"))
    return _TYPE_OF_VALUE.get(type(example), "string")


def _choices(schema: Schema) -> list[Any]:
    choices = [schema["const"]] if "const" in schema else _listed(schema, "enum")
    return [each for each in choices if each is not None]


def _properties(schema: Schema) -> Schema:
    return fields if isinstance(fields := schema.get("properties"), dict) else {}


def _listed(schema: Schema, key: str) -> list[Any]:
    return value if isinstance(value := schema.get(key), list) else []
