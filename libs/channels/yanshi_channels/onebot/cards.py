"""QQ's `json` segments, in which links, mini programs and places are shared."""

from typing import Any

from yanshi_channels.decoding.decoded import Fields, shown
from yanshi_contracts.ingest.messages import Kind
from yanshi_runtime.errors import BadInput
from yanshi_runtime.text.incoming import parse_json

_KINDS_BY_APP = {
    "com.tencent.miniapp": Kind.MINIPROGRAM,
    "com.tencent.map": Kind.LOCATION,
    "com.tencent.contact": Kind.CARD,
    "com.tencent.multimsg": Kind.FORWARD,
}


def read_card(data: Any) -> Fields:
    """Returns what a card shows. One that cannot be read is of the kind `other`."""
    try:
        card = _table(parse_json(data.encode()) if isinstance(data, str) else data)
    except BadInput:
        return shown(Kind.OTHER)
    app = str(card.get("app"))
    kind = next((kind for name, kind in _KINDS_BY_APP.items() if app.startswith(name)), Kind.LINK)
    # The one table under `meta` has a different name in each app.
    details = _table(next(iter(_table(card.get("meta")).values()), None))
    words = _texts(details, "title", "name", "desc", "address") or _texts(card, "prompt")
    link = _texts(details, "qqdocurl", "jumpUrl")[:1]
    return shown(kind, *words, *link) if words else shown(Kind.OTHER)


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _texts(table: dict[str, Any], *keys: str) -> list[str]:
    return [text for key in keys if isinstance(text := table.get(key), str) and text]
