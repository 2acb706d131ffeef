"""A day's runs, as items for the diary."""

from datetime import datetime
from typing import Protocol

from sqlalchemy import select

from yanshi_contracts.common.words import say
from yanshi_contracts.judge.inbox import ItemKind
from yanshi_contracts.judge.turns import Verdict
from yanshi_contracts.outbox.sends import SendState
from yanshi_contracts.responder.diary import MAX_ITEM_CHARS, MAX_ITEMS, Day, DayRuns, Item, Topic
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.messages.store import IS_REVOKED
from yanshi_judge.tables import inbox_items, lines, runs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import cut

_LATEST_RUNS = 2000
_CITED = 5
_PASSED_ON = (ItemKind.QUESTION.value, ItemKind.URGENT.value, ItemKind.PROMISE.value)


class _SpokenRun(Protocol):
    id: str
    chat: str
    messages: list[str]
    verdict: str | None
    outcome: str | None
    command: str | None
    opened_at: datetime


def items_of(settings: Settings, span: DayRuns, tx: Tx) -> Day:
    home, r = settings.owner_chat_of(span.account), runs.c
    if home is None:
        return Day()
    that_day = (r.people.is_not(None), r.opened_at > span.after, r.opened_at <= span.until)
    i = inbox_items.c
    passed_on = select(i.messages).where(
        i.account == span.account, i.updated_at > span.after, i.kind.in_(_PASSED_ON)
    )
    told = {message for (messages,) in tx.rows(passed_on) for message in messages}
    spoken = select(r.id, r.chat, r.messages, r.verdict, r.outcome, r.command, r.opened_at)
    spoken = spoken.where(*that_day, r.account == span.account, r.verdict != Verdict.SILENCE.value)
    chosen: dict[tuple[Topic, str], _SpokenRun] = {}
    for run in tx.rows_as(_SpokenRun, spoken.order_by(r.opened_at.desc()).limit(_LATEST_RUNS)):
        if not run.messages or (span.account, run.chat) == home:
            continue
        if not told.isdisjoint(run.messages):
            chosen[Topic.NEEDS_OWNER, run.id] = run
        elif run.verdict == Verdict.DECLINE:
            chosen[Topic.DECLINED, run.id] = run
        elif run.outcome == SendState.SENT and not run.command:
            # The earliest stays, since that is what the talk began with.
            chosen[Topic.TALKED, run.chat] = run
    # Small talk is what is left out of a crowded day.
    kept = sorted(chosen.items(), key=lambda each: each[0][0] is Topic.TALKED)[:MAX_ITEMS]
    items = (_item(tx, settings, span.account, topic, run) for (topic, _), run in kept)
    return Day(items=tuple(sorted(filter(None, items), key=lambda item: item.at)))


def _item(tx: Tx, settings: Settings, account: str, topic: Topic, run: _SpokenRun) -> Item | None:
    c, cited = lines.c, run.messages[-_CITED:]
    readable = (c.id.in_(cited), c.text.is_not(None), ~IS_REVOKED)
    query = select(lines).filter_by(account=account, chat=run.chat).where(*readable)
    rows = tx.rows(query.order_by(c.addressed.desc(), c.seq.desc()))
    if not rows:
        return None
    line, in_group = rows[0], is_group(tx, settings, account, run.chat)
    people = (line.sender, *(line.sources or ()), *(() if in_group else (run.chat,)))
    code = "judge.notices.said_in_group" if in_group else "judge.notices.said"
    return Item(
        topic=topic,
        chat=run.chat,
        who=line.sender_name or line.sender,
        text=say("zh", code, text=cut(line.text, MAX_ITEM_CHARS)),
        at=line.at,
        messages=tuple(row.id for row in rows),
        people=dict.fromkeys(people, line.archived_at),
    )
