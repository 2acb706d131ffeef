"""An account's chats. They are read off the archive's index, so intake keeps no list of them."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, select

from yanshi_contracts.ingest.browsing import ChatList, ListedChat
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.browsing.name_store import names_of
from yanshi_ingest.browsing.store import SHOWN, each_of, listed
from yanshi_ingest.tables import messages
from yanshi_runtime.database.transaction import Tx

_LAST_LINE_CHARS = 200

_m = messages.c


def chat_list(
    tx: Tx, groups: Groups, account: str, *, name: str, ids: Sequence[str], skip: int, limit: int
) -> ChatList:
    """Returns a page of chats, the latest active first. `name` and `ids` narrow the list."""
    tx.expect_slow()
    chats = _by_activity(tx, account, each_of(tx, sorted(set(ids))) if ids else every_chat(account))
    if name:
        chats = _called(tx, groups, account, chats, name.casefold())
    shown = list(chats.items())[skip : skip + limit]
    chosen = [chat for chat, _ in shown]
    names, counts = names_of(tx, groups, account, chosen), _counts(tx, account, chosen)
    last = {m.chat: m for m in listed(tx, SHOWN.where(_m.seq.in_([seq for _, seq in shown])))}
    group_ids = groups.among(tx, account, chosen)
    items = [
        ListedChat(
            id=chat,
            name=names.get(chat, ""),
            in_group=chat in group_ids,
            messages=counts[chat],
            last=last[chat].model_copy(update={"text": last[chat].text[:_LAST_LINE_CHARS]}),
        )
        for chat in chosen
        if chat in last
    ]
    end = skip + limit
    return ChatList(items=items, next=str(end) if end < len(chats) else None, total=len(chats))


def every_chat(account: str) -> ColumnElement[str]:
    """Returns a column of the chats, by one seek for each, where DISTINCT would read all."""
    first = select(func.min(_m.chat).label("chat")).where(_m.account == account)
    walk = first.cte("walk", recursive=True)
    following = first.where(_m.chat > walk.c.chat).correlate(walk).scalar_subquery()
    return walk.union_all(select(following).where(walk.c.chat.is_not(None))).c.chat


def _by_activity(tx: Tx, account: str, chat: ColumnElement[str]) -> dict[str, int]:
    """Returns the `seq` of each chat's last message, leaving out chats that were erased whole."""
    last = messages.alias("last").c
    newest = select(_m.seq).where(_m.account == account, _m.chat == chat, _m.erased_at.is_(None))
    newest = newest.order_by(_m.at.desc(), _m.seq.desc()).limit(1)
    seq = newest.correlate_except(messages).scalar_subquery().label("seq")
    # Otherwise PostgreSQL seeks each of them twice.
    seqs = select(seq).where(chat.is_not(None)).cte("seqs").prefix_with("MATERIALIZED")
    query = select(last.chat, last.seq).where(last.seq.in_(select(seqs)))
    return {row.chat: row.seq for row in tx.rows(query.order_by(last.at.desc(), last.seq.desc()))}


def _called(
    tx: Tx, groups: Groups, account: str, chats: dict[str, int], name: str
) -> dict[str, int]:
    names = names_of(tx, groups, account, chats)
    return {id: seq for id, seq in chats.items() if name in f"{id}\n{names.get(id, '')}".casefold()}


def _counts(tx: Tx, account: str, chats: Sequence[str]) -> dict[str, int]:
    """Counts each chat's messages as all less the erased, since an index alone gives both."""
    chat = each_of(tx, chats)
    every = select(func.count()).where(_m.account == account, _m.chat == chat)
    counts = dict(
        map(tuple, tx.rows(select(chat, every.correlate_except(messages).scalar_subquery())))
    )
    erased = select(_m.chat, func.count()).where(_m.erased_at.is_not(None), _m.account == account)
    for id, count in tx.rows(erased.where(_m.chat.in_(chats)).group_by(_m.chat)):
        counts[id] -= count
    return counts
