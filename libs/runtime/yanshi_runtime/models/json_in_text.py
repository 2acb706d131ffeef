"""Finds the JSON objects in a model's answer, which may have a fence or prose around them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from yanshi_runtime.errors import BadInput
from yanshi_runtime.text.incoming import parse_json

_MAX_CANDIDATES = 20
_MAX_REPAIRED_CHARS = 50_000
_TOKENS = re.compile(r'\\.|[{}"]')


def object_with(key: str, answer: str, *, repair: bool = True) -> dict[str, Any]:
    """Returns the first object that has this key. It is empty if none has, or if two disagree.

    With `repair`, wrong quotes and commas are forgiven where no object is valid as it stands.
    """
    candidates = list(islice(_braced(answer), _MAX_CANDIDATES))
    found = [each for each in map(_parsed, candidates) if key in each]
    if found:
        return found[0] if all(each[key] == found[0][key] for each in found) else {}
    likely = next((each for each in candidates if key in each), None)
    if not repair or likely is None:
        return {}
    import json_repair

    with suppress(ValueError, RecursionError):
        repaired = json_repair.loads(likely[:_MAX_REPAIRED_CHARS])
        if isinstance(repaired, dict) and key in repaired:
            return repaired
    return {}


def _parsed(candidate: str) -> dict[str, Any]:
    try:
        return dict(parse_json(candidate.encode()))
    except BadInput:
        return {}


def _braced(text: str) -> Iterator[str]:
    """Yields each outermost pair of braces, and last what a stray quote or brace left open."""
    depth, start, in_string = 0, 0, False
    for token in _TOKENS.finditer(text):
        mark = token.group()
        if mark == '"' and depth:
            in_string = not in_string
        elif mark == "{" and not in_string:
            start = start if depth else token.start()
            depth += 1
        elif mark == "}" and depth and not in_string:
            depth -= 1
            if not depth:
                yield text[start : token.end()]
    if depth and (end := text.rfind("}")) > start:
        yield text[start : end + 1]
