"""Text and JSON as they enter: bounded, and fit for every database."""

import json
import re
import unicodedata
from typing import Any

from yanshi_runtime.errors import BadInput, TooLarge

MAX_DEPTH = 32
CUT_MARK = "…[已截断]"

_NORMALISED_AT_ONCE = 500
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SUSPECT = re.compile(rb"\x00|\\u(?:0000|[dD][89a-fA-F])")
_DECODER = json.JSONDecoder(strict=False)


def clean(text: str) -> str:
    """Replace NULs and lone surrogates, which PostgreSQL and UTF-8 refuse."""
    return _UNSTORABLE.sub("\ufffd", text)


def cut(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else text[: max_chars - len(CUT_MARK)] + CUT_MARK


def normalised(text: str) -> str:
    """Returns the NFKC form. Piece by piece, since a long run of accents takes quadratic time."""
    starts = range(0, len(text), _NORMALISED_AT_ONCE)
    pieces = (text[start : start + _NORMALISED_AT_ONCE] for start in starts)
    return "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)


def parse_json(body: bytes) -> Any:
    source = body.decode("utf-8-sig", "replace")
    try:
        value = _DECODER.decode(source)
        is_plain = body.count(b"{") + body.count(b"[") <= MAX_DEPTH and not _SUSPECT.search(body)
        return value if is_plain else _cleaned(value, MAX_DEPTH)
    except RecursionError:
        raise TooLarge("runtime.text.deep_json", depth=MAX_DEPTH) from None
    except ValueError as error:
        raise BadInput("runtime.text.not_json", cause=error) from None


def _cleaned(value: Any, depth_left: int) -> Any:
    if isinstance(value, str):
        return clean(value)
    if not isinstance(value, dict | list):
        return value
    if depth_left == 0:
        raise RecursionError
    if isinstance(value, list):
        return [_cleaned(item, depth_left - 1) for item in value]
    return {clean(key): _cleaned(item, depth_left - 1) for key, item in value.items()}
