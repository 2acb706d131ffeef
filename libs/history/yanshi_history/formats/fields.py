"""Flags, numbers and ids, which exporters and spreadsheets spell in several ways."""

import re
from typing import Any

from yanshi_contracts.common.base import MAX_ID_CHARS
from yanshi_contracts.ingest.messages import Kind
from yanshi_history.exports.records import BadRow
from yanshi_runtime.text.incoming import clean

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
        raise BadRow("history.formats.no_flag")
    return bool(found)


def number(value: Any) -> int:
    try:
        if type(value) is str and not value.isdecimal():
            value = float(_THOUSANDS.sub("", value.strip()).replace(",", "."))
        return int(value)
    except (ValueError, TypeError, OverflowError):
        raise BadRow("history.formats.not_a_number", text=clean(str(value)[:20])) from None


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
        raise BadRow("history.formats.not_text")
    return "" if value is None else str(value)


def table(value: object) -> Fields:
    """Returns a JSON object, or an empty one for anything else."""
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Fields]:
    return [table(item) for item in value] if isinstance(value, list) else []
