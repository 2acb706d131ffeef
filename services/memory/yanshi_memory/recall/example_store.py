"""How the owner really answered in a chat. An example never leaves the chat that it was said in."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice, takewhile

from sqlalchemy import bindparam, literal_column, select

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.memory.recall import Example, Recall, Recalled
from yanshi_memory.items.times import from_ms, to_ms
from yanshi_memory.recall.audience import chat_key_of
from yanshi_memory.recall.ranking import Candidate
from yanshi_memory.recall.repeats import distinct_examples
from yanshi_memory.recall.store import MESSAGE_TYPE
from yanshi_memory.tables import items
from yanshi_runtime.database.transaction import Tx

MAX_EXAMPLES = 4
MAX_CHARS = 100
_MAX_BUBBLES = 3
_PLACES_TRIED = 8
_WITHIN_MS = 10 * 60_000
NEVER_MS = 2**62
SHARED_THING = re.compile(r"\[[^\]]{1,6}\] ")

_i = items.c
_HERE = (_i.room == bindparam("chat_key"), _i.at_ms < bindparam("before_ms"))
LINE_COLUMNS = (
    *(_i.id, _i.key, _i.origin, _i.text, _i.chat, _i.sender, _i.sender_name),
    *(_i.at_ms, _i.heard_ms, _i.sources),
)
_LINES = select(*LINE_COLUMNS).where(_i.room == bindparam("chat_key"), _i.type == MESSAGE_TYPE)
_AT, _ID = bindparam("at_ms", type_=_i.at_ms.type), bindparam("id", type_=_i.id.type)
_BACKWARDS = _LINES.order_by(_i.at_ms.desc(), _i.id.desc()).limit(1)
_ONWARDS = _LINES.order_by(_i.at_ms, _i.id).limit(1 + _MAX_BUBBLES)
# Two seeks each: SQLite answers a comparison of (time, id) by walking all that share the time.
_PREVIOUS = (_BACKWARDS.where(_i.at_ms == _AT, _i.id < _ID), _BACKWARDS.where(_i.at_ms < _AT))
_FROM = (_ONWARDS.where(_i.at_ms == _AT, _i.id >= _ID), _ONWARDS.where(_i.at_ms > _AT, *_HERE))
_LATEST_OWN = (
    select(_i.at_ms, _i.id, _i.key)
    # Spelt as the partial index has it.
    .where(*_HERE, _i.origin == literal_column("'owner'"), _i.type != "memory")
    .order_by(_i.at_ms.desc())
    .limit(3 * _PLACES_TRIED)
)

Place = tuple[int, int]


class OwnLine:
    at_ms: int
    id: int
    key: str


class StoredLine(OwnLine):
    origin: str
    text: str
    chat: str
    sender: str
    sender_name: str
    heard_ms: int
    sources: list[str] | None


def latest_own(tx: Tx, ask: Recall) -> Sequence[OwnLine]:
    """Returns the owner's latest lines in the chat. Without any, no example is looked for."""
    return tx.rows_as(OwnLine, _LATEST_OWN, **_here(ask))


def find(
    tx: Tx, ask: Recall, alike: Sequence[Candidate], latest: Sequence[OwnLine]
) -> tuple[Example, ...]:
    """Returns examples from the moments most like this one, and then from the latest."""
    here = [item for item in alike if item.chat == ask.chat and item.type == "message"]
    places = [(item.at_ms, item.id) for item in here[:_PLACES_TRIED]]
    known = set(ask.exclude)
    places += [(line.at_ms, line.id) for line in latest if line.key not in known]
    return tuple(islice(distinct_examples(_examples(tx, _here(ask), places, known)), MAX_EXAMPLES))


def _examples(
    tx: Tx, here: dict[str, int], places: Sequence[Place], known: Collection[str]
) -> Iterator[Example]:
    for at_ms, id in places:
        place = {**here, "at_ms": at_ms, "id": id}
        lines = [line for seek in _FROM for line in tx.rows_as(StoredLine, seek, **place)][
            : 1 + _MAX_BUBBLES
        ]
        if lines and lines[0].origin == Origin.OWNER:
            previous = [
                line for seek in _PREVIOUS for line in tx.rows_as(StoredLine, seek, **place)
            ]
            lines = [*previous[:1], *lines[:_MAX_BUBBLES]]
        if not lines or lines[0].origin != Origin.OTHER or not lines[0].text:
            continue
        heard = lines[0]
        answer = list(takewhile(partial(_answers, heard), lines[1:]))
        if answer and answer[0].key not in known:
            yield example_of(heard, answer)


def example_of(heard: StoredLine, answer: Sequence[StoredLine]) -> Example:
    shortened = _recalled(heard, heard.text[:MAX_CHARS])
    return Example(heard=shortened, answer=tuple(_recalled(line, line.text) for line in answer))


def _answers(heard: StoredLine, line: StoredLine) -> bool:
    is_typed = 0 < len(line.text) <= MAX_CHARS and not SHARED_THING.match(line.text)
    return is_typed and line.origin == Origin.OWNER and line.at_ms <= heard.at_ms + _WITHIN_MS


def _here(ask: Recall) -> dict[str, int]:
    before_ms = to_ms(ask.before) if ask.before else NEVER_MS
    return {"chat_key": chat_key_of(ask.account, ask.chat), "before_ms": before_ms}


def _recalled(line: StoredLine, text: str) -> Recalled:
    return Recalled(
        id=line.key,
        type="message",
        text=text,
        score=0,
        chat=line.chat,
        sender=line.sender,
        sender_name=line.sender_name,
        origin=Origin(line.origin),
        at=from_ms(line.at_ms),
        heard_at=from_ms(line.heard_ms),
        sources=tuple(line.sources or ()),
    )
