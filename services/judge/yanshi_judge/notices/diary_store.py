"""A day's runs and the open inbox, as items for the diary."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from sqlalchemy import select

from yanshi_contracts.common.words import say
from yanshi_contracts.judge.owner.inbox import Closing, ItemKind
from yanshi_contracts.judge.turns import Verdict
from yanshi_contracts.outbox.sends import SendState
from yanshi_contracts.responder.diary import MAX_ITEM_CHARS, MAX_ITEMS, Day, DayRuns, Item, Topic
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.inbox import store as inbox
from yanshi_judge.messages.store import IS_REVOKED
from yanshi_judge.reading.scope import Scope
from yanshi_judge.tables import InboxItemRow, inbox_items, lines, runs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import cut

_LATEST_RUNS = 2000
_CITED = 5
_COUNTED = 100_000


class _SpokenRun(Protocol):
    id: str
    chat: str
    messages: list[str]
    verdict: str | None
    outcome: str | None
    command: str | None
    opened_at: datetime


def items_of(settings: Settings, span: DayRuns, tx: Tx) -> Day:
    if settings.owner_chat_of(span.account) is None:
        return Day()
    scope, r = Scope(settings, tx), runs.c
    that_day = (r.people.is_not(None), r.opened_at > span.after, r.opened_at <= span.until)
    waiting, open_left_out = _waiting(tx, span)
    told = {message for item in waiting for message in item.messages}
    spoken = select(r.id, r.chat, r.messages, r.verdict, r.outcome, r.command, r.opened_at)
    spoken = spoken.where(*that_day, r.account == span.account, r.verdict != Verdict.SILENCE.value)
    chosen: dict[tuple[Topic, str], _SpokenRun] = {}
    for run in tx.rows_as(_SpokenRun, spoken.order_by(r.opened_at.desc()).limit(_LATEST_RUNS)):
        is_readable = run.messages and scope.has_chat((span.account, run.chat))
        if not is_readable or told.intersection(run.messages):
            continue
        if run.verdict == Verdict.DECLINE:
            chosen[Topic.DECLINED, run.id] = run
        elif run.outcome == SendState.SENT and not run.command:
            # The earliest stays, since that is what the talk began with.
            chosen[Topic.TALKED, run.chat] = run
    # Small talk is what is left out of a crowded day.
    kept = sorted(chosen.items(), key=lambda each: each[0][0] is Topic.TALKED)[:MAX_ITEMS]
    said = (
        _item(tx, scope, (span.account, run.chat), topic, run.messages) for (topic, _), run in kept
    )
    items = [_waiting_item(tx, scope, item) for item in waiting]
    items += sorted(filter(None, said), key=lambda item: item.at)
    items += [item for item in span.promised if scope.has_chat((span.account, item.chat))]
    return Day(items=tuple(items), open_left_out=open_left_out)


def _waiting(tx: Tx, span: DayRuns) -> tuple[list[InboxItemRow], int]:
    """Returns the open items and the day's lapsed drafts, and how many more are open."""
    accounts, i = [span.account], inbox_items.c
    urgent = inbox.newest_open(tx, accounts, [ItemKind.URGENT], MAX_ITEMS)
    lesser = inbox.newest_open(tx, accounts, set(ItemKind) - {ItemKind.URGENT}, MAX_ITEMS)
    # A diary that is written late says nothing of what came after its day.
    still_open = [item for item in (*urgent, *lesser) if item.at <= span.until][:MAX_ITEMS]
    lapsed = select(inbox_items).filter_by(
        account=span.account, kind=ItemKind.DRAFT.value, closed_as=Closing.LAPSED.value
    )
    lapsed = lapsed.where(i.closed_at > span.after, i.at <= span.until)
    lapsed = lapsed.order_by(i.seq.desc()).limit(MAX_ITEMS)
    more = inbox.count_open(tx, accounts, up_to=_COUNTED) - len(still_open)
    return [*still_open, *tx.rows_as(InboxItemRow, lapsed)], more


def _waiting_item(tx: Tx, scope: Scope, waiting: InboxItemRow) -> Item:
    """Returns an item with its line, unless its chat is off or coached."""
    key = (waiting.account, waiting.chat)
    if scope.has_item(waiting) and (
        item := _item(tx, scope, key, Topic.NEEDS_OWNER, waiting.messages)
    ):
        return item.model_copy(update={"number": waiting.seq})
    return Item(
        topic=Topic.NEEDS_OWNER,
        chat=waiting.chat,
        who="",
        text="",
        at=waiting.at,
        messages=(),
        people=dict.fromkeys(waiting.people, waiting.heard_at),
        number=waiting.seq,
    )


def _item(tx: Tx, scope: Scope, key: ChatKey, topic: Topic, messages: Sequence[str]) -> Item | None:
    account, chat = key
    c, cited = lines.c, messages[-_CITED:]
    readable = (c.id.in_(cited), c.text.is_not(None), ~IS_REVOKED)
    query = select(lines).filter_by(account=account, chat=chat).where(*readable)
    rows = tx.rows(query.order_by(c.addressed.desc(), c.seq.desc()))
    rows = [row for row in rows if scope.has_people(key, {row.sender: row.archived_at})]
    if not rows:
        return None
    line, in_group = rows[0], scope.is_group(key)
    people = (line.sender, *(line.sources or ()), *(() if in_group else (chat,)))
    code = "judge.notices.said_in_group" if in_group else "judge.notices.said"
    return Item(
        topic=topic,
        chat=chat,
        in_group=in_group,
        who=line.sender_name,
        text=say("zh", code, text=cut(line.text, MAX_ITEM_CHARS)),
        at=line.at,
        messages=tuple(row.id for row in rows),
        people=dict.fromkeys(people, line.archived_at),
    )
