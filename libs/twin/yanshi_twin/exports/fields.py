"""Flags, numbers and ids, which exporters and spreadsheets spell in several ways."""

import re
from typing import Any

from yanshi_contracts.base import MAX_ID_CHARS
from yanshi_contracts.messages import Kind
from yanshi_twin.exports.records import BadRow

_FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
# A spreadsheet keeps 15 digits, so different messages can come to share what is left.
_ROUNDED = re.compile(r"[-+]?\d[\d.,]*[eE][-+]?\d+|.*[., ].*|\d{15}0{3,}|0")


def flag(value: object, kind: str) -> bool:
    """Whether a message is the owner's. A notice need not say."""
    found = _FLAGS.get(str(value).strip().lower())
    if found is None and kind != Kind.SYSTEM:
        raise BadRow("it does not say, with 1 or 0, whether the owner sent it")
    return bool(found)


def number(value: Any) -> int:
    try:
        return int(value.replace(",", "").removesuffix(".0") if type(value) is str else value)
    except (ValueError, TypeError, OverflowError):
        raise BadRow(f"its type {str(value)[:20]!r} is not a number") from None


def server_id(value: object) -> str:
    """Empty where it identifies nothing."""
    text = "" if value is None else str(value).strip()
    if text.isdecimal() and text[-1] != "0" and len(text) < MAX_ID_CHARS:
        return text
    is_id = len(text) < MAX_ID_CHARS and text.isprintable() and not _ROUNDED.fullmatch(text)
    return text if is_id else ""


def words(value: object) -> str:
    if type(value) is str:
        return value
    if isinstance(value, dict | list):
        raise BadRow("a field that should be text is not")
    return "" if value is None else str(value)
