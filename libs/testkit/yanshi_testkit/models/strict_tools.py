"""The rules for tools that Kimi, Gemini, OpenAI and DashScope are reported to enforce."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from yanshi_testkit.fakes.server import Response

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_REFUSED_KEYWORDS = {"$ref", "$defs", "$schema", "anyOf", "oneOf", "allOf", "const"}


def refusal_of_tools(tools: Sequence[dict[str, Any]]) -> Response | None:
    names = [tool["function"]["name"] for tool in tools]
    faults = [
        f"function name {name} is invalid"
        for name in names
        if not _NAME.fullmatch(name) or name == "search" or names.count(name) > 1
    ]
    faults += (fault for tool in tools for fault in _faults(tool["function"]["parameters"]))
    return Response(400, {"error": {"message": f"tools: {faults[0]}"}}) if faults else None


def _faults(schema: dict[str, Any]) -> Iterator[str]:
    if not isinstance(schema.get("type"), str):
        yield "type is not defined"
    if schema.get("type") == "array" and "items" not in schema:
        yield "an array has no items"
    yield from (f"{keyword} is not supported" for keyword in _REFUSED_KEYWORDS & schema.keys())
    for inner in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
        yield from _faults(inner)
