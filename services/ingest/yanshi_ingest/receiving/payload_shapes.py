"""Reduces a payload to its shape: the fields that the decoders know, and no one's id or word."""

import re
from collections.abc import Collection
from itertools import islice
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from pydantic import JsonValue

from yanshi_runtime.errors import BadInput
from yanshi_runtime.telemetry.own_literals import literals_in
from yanshi_runtime.text.incoming import parse_json

_MAX_DEPTH = 12
_MAX_FIELDS = 40
_MAX_ITEMS = 2
_KIND_FIELD = re.compile(r"(?:type|typename)$", re.IGNORECASE)
_KIND_NUMBER = re.compile(r"-?[0-9]{1,5}")


def shape_of(payload: str) -> JsonValue:
    literals = literals_in("yanshi_channels")
    # A path such as `appmsg/type` names two fields.
    known = {name for literal in literals for name in literal.split("/") if name.isidentifier()}
    return _shape(payload, "", known, _MAX_DEPTH)


def _shape(value: object, field: str, known: Collection[str], depth: int) -> JsonValue:
    if value is None or isinstance(value, bool):
        return value
    if depth == 0:
        return "<deeper>"
    if isinstance(value, list):
        return [_shape(item, field, known, depth - 1) for item in value[:_MAX_ITEMS]]
    if isinstance(value, dict):
        shape = {}
        for number, (name, inner) in enumerate(islice(value.items(), _MAX_FIELDS), 1):
            # A key can be an id or a name too.
            shown = name if name in known else f"<field {number}>"
            shape[shown] = _shape(inner, shown, known, depth - 1)
        return shape
    if _KIND_FIELD.search(field) and (value in known or _KIND_NUMBER.fullmatch(str(value))):
        return value if isinstance(value, int) else str(value)
    if not isinstance(value, str):
        return "<number>"
    if (nested := _nested(value)) is not None:
        return _shape(nested, "", known, depth - 1)
    return "<text>" if value else ""


def _nested(text: str) -> object:
    """Returns the JSON or XML that a text holds. In a group, its sender's id comes first."""
    try:
        if text.lstrip().startswith(("{", "[")):
            return parse_json(text.encode())
        if "<" in text:
            root = fromstring(text[text.index("<") :])
            return {root.tag: _fields(root, _MAX_DEPTH)}
    except (BadInput, ParseError, DefusedXmlException, LookupError, ValueError):
        pass
    return None


def _fields(element: Element, depth: int) -> object:
    children = {child.tag: _fields(child, depth - 1) for child in element} if depth else {}
    return (element.attrib | children) or (element.text or "").strip()
