"""The judge's own copy of what was said, from which snapshots are made."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, select, union_all, update

from yanshi_contracts.ingest.messages import Kind, MessageArchived, Origin, Quote
from yanshi_contracts.outbox.sends import SendSettled, SendState
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.messages.hushing import LineBefore
from yanshi_judge.tables import lines, waiting
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.tables import tombstones as tombstone_table
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones, is_withdrawn
from yanshi_runtime.text.incoming import cut

MOVED_ON_AFTER_LINES = 2
_QUOTED_CHARS = 100
_LINES_FOR_A_STICKER = 300
_LATEST_SEARCHED = 20
_LINES_AFTER_A_REVOKED_ONE = 100_000


class StoredLine(NamedTuple):
    seq: int
    id: str
    sender: str
    sender_name: str
    origin: str
    at: datetime
    text: str | None
    addressed: bool
    in_group: bool | None
    sources: list[str] | None
    archived_at: datetime
    extra: dict[str, Any] | None
    declined: bool | None
    revoked: bool

    @property
    def kind(self) -> str:
        return self.extra.get("kind", Kind.TEXT) if self.extra else Kind.TEXT


@dataclass(slots=True)
class HeardMessage:
    """A message, and what it is to the twin."""

    message: MessageArchived
    addressed: bool
    needs_cover: bool
    command: str | None


IS_WAITING = (
    select(waiting.c.seq)
    .where(*(waiting.c[key] == lines.c[key] for key in ("chat", "account", "id")))
    .exists()
)

_notices = lines.alias()
IS_REVOKED = is_withdrawn(lines.c.account, lines.c.chat, lines.c.id) | (
    select(_notices.c.seq)
    .where(_notices.c.chat == lines.c.chat, _notices.c.revokes == lines.c.id)
    .where(_notices.c.account == lines.c.account)
    .exists()
)
_IN_CHAT = (lines.c.chat == bindparam("chat"), lines.c.account == bindparam("account"))
_ORIGINS_OF_SENDS = {SendState.SENT: Origin.TWIN, SendState.UNKNOWN: Origin.UNSURE}
_STORED = select(*(lines.c[name] for name in StoredLine._fields[:-1]), IS_REVOKED).where(*_IN_CHAT)
_LATEST = (
    _STORED.where(lines.c.seq > bindparam("after"), ~IS_WAITING)
    .order_by(lines.c.seq.desc())
    .limit(bindparam("limit"))
)
_UP_TO = (
    _STORED.where(lines.c.seq <= bindparam("last"))
    .order_by(lines.c.seq.desc())
    .limit(bindparam("limit"))
)
_ONE = _STORED.where(lines.c.id == bindparam("id"))
_LAST = (
    select(lines.c.archived_at, lines.c.text, lines.c.extra)
    .where(*_IN_CHAT)
    .order_by(lines.c.seq.desc())
    .limit(1)
)
_LAST_HEARD = _LAST.where(lines.c.in_group.is_not(None))
_REVOKED = union_all(
    select(lines.c.revokes).where(*_IN_CHAT, lines.c.revokes.in_(bindparam("ids"))),
    # After a restore, the quoted line itself may be missing.
    select(tombstone_table.c.message)
    .filter_by(account=bindparam("account"), chat=bindparam("chat"))
    .where(tombstone_table.c.message.in_(bindparam("ids")), tombstone_table.c.message != ""),
)
_SOME = _STORED.where(lines.c.id.in_(bindparam("ids"))).order_by(lines.c.seq)
_LATER = (
    select(lines.c.seq)
    .where(*_IN_CHAT, lines.c.seq > bindparam("after"), lines.c.sender != bindparam("sender"))
    .where(lines.c.sender != "")
    .limit(MOVED_ON_AFTER_LINES)
)


def add_heard(tx: Tx, heard: Sequence[HeardMessage], tombstones: Tombstones) -> list[HeardMessage]:
    """Stores the messages, and returns the ones that are new."""
    by_key = {(each.message.account, each.message.chat, each.message.id): each for each in heard}
    rows = [_heard_row(each, tombstones) for each in by_key.values()]
    new = set(map(tuple, tx.insert_new(lines, rows, "account", "chat", "id")))
    return [each for key, each in by_key.items() if key in new]


def edit(tx: Tx, edited: Sequence[MessageArchived], tombstones: Tombstones) -> None:
    """Gives lines their new text. A line that was never heard is stored, and asks for no turn."""
    for message in edited:
        unasked = HeardMessage(message, addressed=False, needs_cover=False, command=None)
        if not add_heard(tx, [unasked], tombstones):
            its = update(lines).filter_by(account=message.account, chat=message.chat, id=message.id)
            tx.execute(its.where(lines.c.text.is_not(None)).values(text=message.text))


def add_said(tx: Tx, sends: Sequence[SendSettled]) -> None:
    tombstones = Tombstones.load(tx).or_forgotten
    rows = [
        {
            "account": send.account,
            "chat": send.chat,
            "id": send.message or send.send,
            "in_group": None,
            "sender": "",
            "sender_name": "",
            "origin": _origin_of(send),
            "text": send.text,
            "sources": send.answers,
            "at": send.at,
            "archived_at": send.opened_at,
            "addressed": False,
            "needs_cover": False,
        }
        for send in sends
        if send.state in _ORIGINS_OF_SENDS
        and not tombstones.covers(send.account, send.answers, send.opened_at, chat=send.chat)
    ]
    tx.insert_new(lines, rows)


def around(
    tx: Tx, key: ChatKey, window: Sequence[str], *, after: int, context: int
) -> list[StoredLine]:
    """Returns a window's lines and up to `context` others that do not wait, oldest first."""
    limit = len(window) + context
    while True:
        rows = list(map(StoredLine._make, tx.rows(_LATEST, **place(key), after=after, limit=limit)))
        if len(rows) < limit or {row.id for row in rows}.issuperset(window):
            return _without_revoked_quotes(tx, key, rows[::-1])
        # A flood of replayed messages came in after the window's.
        limit *= 4


def one(tx: Tx, key: ChatKey, message: str) -> StoredLine | None:
    row = tx.row(_ONE, **place(key), id=message)
    return None if row is None else StoredLine._make(row)


def some(tx: Tx, key: ChatKey, messages: Sequence[str]) -> list[StoredLine]:
    rows = tx.rows(_SOME, **place(key), ids=list(messages))
    return _without_revoked_quotes(tx, key, list(map(StoredLine._make, rows)))


def quote_if_moved_on(tx: Tx, key: ChatKey, message: str) -> Quote | None:
    line = one(tx, key, message)
    if line is None or line.text is None or line.revoked or line.kind == Kind.PAT:
        return None
    later = tx.rows(_LATER, **place(key), after=line.seq, sender=line.sender)
    if len(later) < MOVED_ON_AFTER_LINES:
        return None
    return Quote(id=line.id, sender=line.sender, sender_name=line.sender_name, text=line.text)


def latest_before(tx: Tx, key: ChatKey, count: int) -> Sequence[LineBefore]:
    """Returns who said the chat's last lines, latest first."""
    c = lines.c
    latest = select(c.sender, c.origin, c.text, c.addressed, c.at).filter_by(**place(key))
    return tx.rows_as(LineBefore, latest.order_by(c.seq.desc()).limit(count))


def last_times(tx: Tx, key: ChatKey) -> tuple[datetime | None, datetime | None]:
    """Returns when a person last spoke, unless erased or a bot, and when anyone did."""
    heard, last = (tx.row(query, **place(key)) for query in (_LAST_HEARD, _LAST))
    if heard is None or last is None or heard.text is None or "automated" in (heard.extra or ()):
        return None, None
    return heard.archived_at, max(heard.archived_at, last.archived_at)


def latest_after(tx: Tx, key: ChatKey, seq: int, limit: int) -> list[StoredLine]:
    """Returns the chat's latest lines after that one, oldest first."""
    query = _STORED.where(lines.c.seq > seq).order_by(lines.c.seq.desc()).limit(limit)
    return [StoredLine._make(row) for row in reversed(tx.rows(query, **place(key)))]


def up_to(tx: Tx, key: ChatKey, seq: int, limit: int) -> list[StoredLine]:
    """Returns the chat's lines that end with that one, oldest first."""
    rows = tx.rows(_UP_TO, **place(key), last=seq, limit=limit)
    return _without_revoked_quotes(tx, key, [StoredLine._make(row) for row in reversed(rows)])


def has_owner_spoken(tx: Tx, key: ChatKey, after: str) -> bool:
    """Whether one of the chat's latest lines after that message is the owner's."""
    line = one(tx, key, after)
    later = latest_after(tx, key, line.seq, _LATEST_SEARCHED) if line else []
    return any(each.origin == Origin.OWNER for each in later)


def last_name_of(tx: Tx, key: ChatKey) -> str:
    """Returns the name under which a private chat's person last spoke, if they did lately."""
    latest = reversed(latest_after(tx, key, 0, _LATEST_SEARCHED))
    return next((line.sender_name for line in latest if line.sender == key[1]), "")


def last_archived_at(tx: Tx) -> datetime | None:
    at: datetime | None = tx.scalar(
        select(lines.c.archived_at).order_by(lines.c.seq.desc()).limit(1)
    )
    return at


def coverage(account: str) -> Select[*tuple[Any, ...]]:
    """Returns the query for an account's lines, with the fields of `Coverage`."""
    c = lines.c
    listed = select(
        c.seq, c.id.label("message"), c.chat, c.needs_cover, IS_WAITING.label("waiting")
    )
    return listed.where(c.account == account)


def said_after(tx: Tx, key: ChatKey, line: StoredLine) -> dict[str, str]:
    """Returns, by id, the chat's later lines of the twin's that may carry this line's words."""
    later = select(lines.c.id, lines.c.text).where(
        lines.c.seq.between(line.seq, line.seq + _LINES_AFTER_A_REVOKED_ONE),
        lines.c.text.is_not(None),
        json_contains(lines.c.sources, line.sender),
    )
    return {row.id: row.text for row in tx.rows(later.filter_by(**place(key)))}


def last_sticker(tx: Tx, key: ChatKey) -> str | None:
    rows = around(tx, key, (), after=0, context=_LINES_FOR_A_STICKER)
    used = [row.extra["sticker"] for row in rows if row.extra and not row.revoked]
    return next(filter(None, reversed(used)), None)


def mark_declined(tx: Tx, key: ChatKey, messages: Collection[str]) -> None:
    marking = update(lines).filter_by(**place(key)).where(lines.c.id.in_(messages))
    tx.execute(marking.values(declined=True))


def withdrawn_among(tx: Tx, key: ChatKey, messages: Sequence[str]) -> set[str]:
    """Returns those that were revoked, or that repeat words which were taken back."""
    return {message for (message,) in tx.rows(_REVOKED, **place(key), ids=list(messages))}


def _origin_of(send: SendSettled) -> Origin:
    is_owners = send.by_owner and send.state is SendState.SENT
    return Origin.OWNER if is_owners else _ORIGINS_OF_SENDS[send.state]


def _without_revoked_quotes(tx: Tx, key: ChatKey, rows: list[StoredLine]) -> list[StoredLine]:
    quoting = [row.extra for row in rows if row.extra and "quoted" in row.extra]
    if quoting:
        ids = list({extra["quoted"]["id"] or "" for extra in quoting})
        revoked = withdrawn_among(tx, key, ids)
        for extra in quoting:
            if extra["quoted"]["id"] in revoked:
                del extra["quoted"]
    return rows


def people_quoted(extra: dict[str, Any] | None) -> list[str]:
    """Returns the people whose words are in a line's quote."""
    quoted = (extra or {}).get("quoted")
    return [quoted["sender"], *quoted.get("sources", ())] if quoted else []


def _heard_row(heard: HeardMessage, tombstones: Tombstones) -> dict[str, Any]:
    message = heard.message
    erased = tombstones.covers_message(message)
    return {
        "account": message.account,
        "chat": message.chat,
        "id": message.id,
        "in_group": message.in_group,
        "sender": message.sender,
        "sender_name": "" if erased else message.sender_name,
        "origin": message.origin,
        "text": None if erased else message.text,
        "extra": None if erased else _extra(message, tombstones),
        "revokes": message.revokes,
        "sources": message.sources or None,
        "at": message.at,
        "archived_at": message.archived_at,
        "addressed": heard.addressed,
        "needs_cover": heard.needs_cover,
    }


def _extra(message: MessageArchived, tombstones: Tombstones) -> dict[str, Any] | None:
    if message.kind == Kind.TEXT and not (message.quoted or message.automated or message.topic):
        return None
    extra: dict[str, Any] = {"kind": message.kind, "sticker": message.sticker}
    if message.automated:
        extra["automated"] = True
    if message.topic:
        extra["topic"] = message.topic
    if message.joined:
        extra["joined"] = message.joined.model_dump()
    # A quote does not say how old its words are, so any erasure of their sender covers them.
    if (quoted := message.quoted) and not any(
        (message.account, person) in tombstones.erased_at
        for person in (quoted.sender, *quoted.sources)
    ):
        extra["quoted"] = quoted.model_dump() | {"text": cut(quoted.text, _QUOTED_CHARS)}
    return extra
