"""Lines of the archive for the judge, which decides what of them may be read."""

from collections.abc import Mapping
from typing import Any

from yanshi_contracts.ingest.lines import FindLines, FoundLine, FoundLines
from yanshi_contracts.ingest.messages import Origin
from yanshi_ingest.browsing.search_store import search
from yanshi_ingest.browsing.store import SHOWN
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.text.incoming import cut

_MAX_CHARS = 500


def find(asked: FindLines, tx: Tx) -> FoundLines:
    if not asked.words:
        return FoundLines(items=_latest(asked, tx))
    found = search(tx, asked.account, asked.chat, asked.words, below=asked.below, limit=asked.limit)
    by_people = (each for each in found.items if each.origin in (Origin.OTHER, Origin.OWNER))
    items = (_shortened(vars(each)) for each in by_people)
    return FoundLines(items=tuple(items), below=int(found.next) if found.next else None)


def _latest(asked: FindLines, tx: Tx) -> tuple[FoundLine, ...]:
    c = messages.c
    query = SHOWN.where(c.account == asked.account, c.chat == asked.chat)
    if asked.before:
        query = query.where(c.at < asked.before)
    rows = tx.rows(query.order_by(c.at.desc(), c.seq.desc()).limit(asked.limit))
    return tuple(_shortened(row._asdict()) for row in rows)


def _shortened(fields: Mapping[str, Any]) -> FoundLine:
    changed = {"text": cut(fields["text"], _MAX_CHARS), "sources": fields.get("sources") or ()}
    return FoundLine.model_validate({**fields, **changed})
