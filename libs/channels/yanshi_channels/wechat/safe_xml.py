"""XML from strangers: bounded, with no DTD, and forgiving of the slips that WeChat makes."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

MAX_XML_CHARS = 500_000

_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CDATA_OR_STRAY_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", re.DOTALL
)


def parse(text: str) -> Element | None:
    if len(text) > MAX_XML_CHARS:
        return None
    root = _parse(text.strip())
    return _parse(_mended(text.strip())) if root is None else root


def text_at(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _mended(text: str) -> str:
    return _CDATA_OR_STRAY_AMPERSAND.sub(lambda found: found[1] or "&amp;", _CONTROLS.sub("", text))


def _parse(text: str) -> Element | None:
    try:
        if "<!DOCTYPE" not in text:
            # Entities need a DTD. Without one the C parser is safe, and ten times as fast.
            return ElementTree.fromstring(text)
        import defusedxml.ElementTree

        return defusedxml.ElementTree.fromstring(text, forbid_dtd=True)
    except (ElementTree.ParseError, ValueError):
        return None
