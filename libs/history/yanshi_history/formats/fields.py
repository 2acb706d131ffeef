"""Flags, numbers and ids, which exporters and spreadsheets spell in several ways."""

import re
from typing import Any

from yanshi_contracts.common.base import MAX_ID_CHARS
from yanshi_contracts.ingest.messages import Kind
from yanshi_history.exports.records import BadRow

Fields = dict[str, Any]

_FLAGS = {"1": True, "true": True, "0": False, "false": False}
_THOUSANDS = re.compile(r"(?<=\d)[,.'\s](?=\d{3}$)")
# A spreadsheet keeps 15 digits, so different messages can come to share what is left.
_ROUNDED = re.compile(r"[-+]?\d[\d.,]*[eE][-+]?\d+|[^., ]*[., ].*|\d{15}0{3,}|0")


def flag(value: object, kind: str) -> bool:
    """Whether a message is the owner's. A notice need not say."""
    found = _FLAGS.get(text := str(value).strip().lower())
    if found is None and text[:1].isdecimal():
        found = _FLAGS.get(str(number(text)))
    if found is None and kind != Kind.SYSTEM:
        raise BadRow("it does not say, with 1 or 0, whether the owner sent it")
    return bool(found)


def number(value: Any) -> int:
    try:
        if type(value) is str and not value.isdecimal():
            value = float(_THOUSANDS.sub("", value.strip()).replace(",", "."))
        return int(value)
    except (ValueError, TypeError, OverflowError):
        raise BadRow(f"{str(value)[:20]!r} stands where a number should") from None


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


def table(value: object) -> Fields:
    """Returns a JSON object, or an empty one for anything else."""
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Fields]:
    return [table(item) for item in value] if isinstance(value, list) else []
