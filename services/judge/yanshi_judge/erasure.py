"""The judge's part in erasure and retention."""

from dataclasses import dataclass

from sqlalchemy import and_, case, null, or_, select, update

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, ChatChange, Mode
from yanshi_contracts.judge.owner.inbox import Closing
from yanshi_judge import tables
from yanshi_judge.about import store as about_store
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.commands import forget_lines
from yanshi_judge.inbox import store as inbox
from yanshi_judge.inbox.amendment_store import leave_out_person
from yanshi_judge.inbox.withdrawing import withdraw_items
from yanshi_judge.lessons import store as lessons
from yanshi_judge.lessons.withdrawing import withdraw_lessons
from yanshi_judge.messages import withdrawn
from yanshi_judge.messages.store import IS_WAITING
from yanshi_judge.participation.counts import ParticipationCounts
from yanshi_judge.runs.store import end_under_way
from yanshi_judge.schedules.store import ENDED
from yanshi_judge.snapshots.summary_store import drop_if_it_covers
from yanshi_judge.style_notes import store as style_notes
from yanshi_judge.tables import (
    RunRow,
    descriptions,
    drafts,
    inbox_items,
    lines,
    runs,
    schedules,
    summaries,
    unranked,
    waiting,
)
from yanshi_judge.verdicts.guards import Guard
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import (
    Condition,
    Declaration,
    Exempt,
    ListedByChat,
    Words,
    erasure_scope,
)
from yanshi_runtime.erasure.eraser import Privacy, Withdraw
from yanshi_runtime.erasure.tombstones import add_tombstone
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings

_BLANK_LINE = {"text": None, "sender_name": "", "extra": None}
# A reason without a guard is the judge model's, and may quote the chat.
_BLANK_RUN = {
    "people": None,
    "cue": None,
    "snapshot": None,
    "model_calls": None,
    "likelihood": None,
    "reason_phrase": case((runs.c.guard.is_(None), null()), else_=runs.c.reason_phrase),
    "reason": case((runs.c.guard.is_(None), ""), else_=runs.c.reason),
}


_UNSEEN = (Act.ERASURE, Act.FORGET)
_SUMMARIES = Words(summaries, None, ("people",), expires_by="at", acts=(*_UNSEEN, Act.BLOCK))
# 忘记我 itself, and what they said after it, are still to be answered.
_FROM_THE_REQUEST_ON = or_(
    *(
        select(table.c.seq)
        .where(table.c.chat == lines.c.chat, table.c.account == lines.c.account, *is_open)
        .where(table.c.command == "my_memories", lines.c.sender == lines.c.chat)
        .exists()
        for table, is_open in (
            (waiting, [waiting.c.archived_at <= lines.c.archived_at]),
            (runs, [runs.c.outcome.is_(None), runs.c.opened_at <= lines.c.archived_at]),
        )
    )
)


def _blank_runs(tx: Tx, rows: Condition) -> None:
    of_runs = drafts.c.run.in_(select(runs.c.id).where(rows))
    tx.execute(update(drafts).where(of_runs).values(bubbles=None))
    tx.execute(update(runs).where(rows).values(_BLANK_RUN))


_BLANK_ITEM = {"detail": None, "attachment": None}


def _withdraw_items(tx: Tx, rows: Condition) -> None:
    inbox.close(tx, Closing.WITHDRAWN, inbox_items.c.updated_at, rows)
    tx.execute(update(inbox_items).where(rows).values(_BLANK_ITEM | {"people": []}))


TABLES: tuple[Declaration, ...] = (
    Words(
        lines, _BLANK_LINE, ("sender", "chat", "sources"), expires_by="archived_at", message="id"
    ),
    Words(
        lines,
        _BLANK_LINE,
        people=("sender", "chat", "sources"),
        expires_by=None,
        acts=[Act.FORGET],
        heard_at="archived_at",
        only=[~_FROM_THE_REQUEST_ON],
    ),
    # What a line quotes.
    Words(lines, {"extra": None}, people=("extra",), expires_by=None, acts=_UNSEEN),
    Words(descriptions, None, people=("sender", "chat"), expires_by="archived_at", acts=_UNSEEN),
    _SUMMARIES,
    Words(waiting, None, people=("cue",), expires_by=None),
    Words(tables.relations, None, people=("person",), expires_by=None),
    # `Withdrawals` also follows a revoke, and takes an erased person out of each audience.
    Words(tables.statements, None, people=("said_by",), expires_by="until"),
    Words(unranked, None, people=("person",), expires_by=None),
    Words(
        schedules, ENDED, ("chat", "people"), expires_by=None, only=[schedules.c.routine.is_(None)]
    ),
    Words(schedules, None, people=(), expires_by="next_at", only=[schedules.c.due_at.is_(None)]),
    Words(runs, _BLANK_RUN, people=("people",), expires_by="opened_at", clear_with=_blank_runs),
    Words(drafts, {"bubbles": None}, people=("people",), expires_by="opened_at"),
    Words(
        inbox_items,
        _BLANK_ITEM,
        people=("people", "chat"),
        expires_by=None,
        acts=(Act.ERASURE, Act.BLOCK),
        clear_with=_withdraw_items,
    ),
    Words(
        inbox_items,
        _BLANK_ITEM,
        ("people",),
        expires_by="updated_at",
        acts=[Act.FORGET],
        heard_at="heard_at",
    ),
    Words(
        tables.owner_sends,
        {"text": None, "chat": None, "people": None},
        ("people",),
        expires_by="at",
    ),
    Words(tables.notices, None, people=(), expires_by="at"),
    # `withdraw_lessons` follows a revoke. What holds a blocked person's words is kept, unread.
    Words(
        tables.lessons,
        None,
        ("chat", "people"),
        expires_by="at",
        acts=_UNSEEN,
        clear_with=lessons.remove_where,
    ),
    Exempt(tables.lesson_terms, "It holds digests, which go with their lesson."),
    Words(
        tables.style_notes,
        None,
        ("chat", "people"),
        expires_by=None,
        acts=_UNSEEN,
        clear_with=style_notes.remove_where,
    ),
    Words(tables.twin_turns, None, ("chat",), expires_by="opened_at"),
    Words(tables.twin_turns, {"draft": None, "people": None}, ("people",), None, acts=_UNSEEN),
    Words(tables.style_studies, None, ("chat",), expires_by="at"),
    Exempt(tables.unlearnt, "It holds digests of runs' ids."),
    Exempt(tables.inbox_numbers, "It holds a number."),
    Exempt(tables.suspected, "It holds messages' ids, for some seconds."),
    ListedByChat(lines, messages=("id", "revokes")),
    ListedByChat(runs, messages=("messages", "answering")),
    ListedByChat(inbox_items, messages=("messages",)),
    *map(ListedByChat, (drafts, tables.usage)),
    Exempt(
        tables.chats, "It holds the owner's settings. `Withdrawals` switches an erased chat off."
    ),
    Exempt(tables.callers, "It holds digests of ids, and the times of their calls."),
    Words(tables.usage, None, people=(), expires_by="day"),
    Exempt(tables.personas, "It holds the owner's personas."),
)


@dataclass(frozen=True)
class Withdrawals:
    """What an act of privacy does to chats and turns, beyond what the tables declare."""

    settings: Settings
    clock: Clock
    journal: Journal
    withdraw: Withdraw
    jobs: Jobs[RunRow]
    chat_editor: ChatEditor
    participation: ParticipationCounts

    def privacy(self) -> Privacy:
        return Privacy(tables=TABLES, begin=self._begin, finish=self._finish)

    def _begin(self, tx: Tx, act: WordsWithdrawn) -> None:
        about_store.withdraw(tx, act)
        if act.person and act.kind in (Act.ERASURE, Act.BLOCK):
            leave_out_person(tx, act)
        withdraw_lessons(tx, act, self.clock.now())
        if act.kind is Act.ERASURE and act.person:
            self._end_turns(tx, act)
            self._follow_up(tx, act)
        else:
            withdraw_items(tx, act, self.clock.now())
            self._drop_what_was_read(tx, act)
        if act.erases_person:
            self._switch_off(tx, (act.account, act.person))
        elif act.kind is Act.BLOCK:
            self._keep_blocked(tx, act)
        elif act.kind is Act.REVOKE:
            home = self.settings.owner_chat_of(act.account)
            self.withdraw(tx, withdrawn.echoes_of(tx, act, home))

    def _finish(self, tx: Tx, act: WordsWithdrawn) -> None:
        tx.after_commit(forget_lines)
        if act.person:
            tx.after_commit(self.participation.forget)
        if act.kind is Act.FORGET:
            # Until now, a turn could still read their lines.
            self._drop_what_was_read(tx, act)
        elif act.erases_person:
            self._end_turns(tx, act)

    def _drop_what_was_read(self, tx: Tx, act: WordsWithdrawn) -> None:
        """Drops the summaries that hold the words, and has verdicts in the making start again."""
        undecided = [runs.c.outcome.is_(None), runs.c.verdict.is_(None), runs.c.command.is_(None)]
        if act.message:
            key = (act.account, act.chat)
            its = (
                lines.c.account == act.account,
                lines.c.chat == act.chat,
                lines.c.id == act.message,
            )
            if not tx.count(lines, *its, ~IS_WAITING):
                return
            drop_if_it_covers(tx, key, act.message)
        elif (theirs := _SUMMARIES.rows_for(self.settings, act)) is not None:
            _SUMMARIES.clear(tx, theirs)
        again = self.jobs.revoked() | {"due_at": self.clock.now()}
        reading = update(runs).where(*undecided, erasure_scope(self.settings, act, runs))
        if tx.execute(reading.values(again)).rowcount:
            self.jobs.wake(tx)

    def _end_turns(self, tx: Tx, act: WordsWithdrawn) -> None:
        theirs = and_(
            erasure_scope(self.settings, act, runs),
            json_contains(runs.c.people, act.person),
        )
        if act.erases_person:
            theirs |= and_(runs.c.account == act.account, runs.c.chat == act.person)
        end_under_way(tx, self.jobs, theirs, guard=Guard.ERASED, outcome="erased")

    def _follow_up(self, tx: Tx, act: WordsWithdrawn) -> None:
        """Erases again for turns opened since the act, since others date a reply by its turn."""
        if not act.erases_person:
            return
        home = self.settings.owner_chat_of(act.account)
        scopes = [home] if home and home[0] != act.account else []
        since = (runs.c.account == act.account, runs.c.opened_at > act.at)
        spoken = (runs.c.people.is_not(None), json_contains(runs.c.people, act.person))
        if tx.count(runs, *since, *spoken):
            scopes.append((act.account, ""))
        now = max(act.at, self.clock.now())
        later = [act.model_copy(update={"account": a, "chat": c, "at": now}) for a, c in scopes]
        for each in later:
            add_tombstone(tx, each)
        self.journal.emit(tx, later)

    def _switch_off(self, tx: Tx, key: chats.ChatKey) -> None:
        """Switches the chat off, and drops its settings, which may tell of the person."""
        unset = {name: None for name in chats.own_settings(tx, key) if name != "blocked"}
        self.chat_editor.change(tx, key, ChatChange.model_validate(unset | {"mode": Mode.OFF}))

    def _keep_blocked(self, tx: Tx, act: WordsWithdrawn) -> None:
        """Puts the block in the chat's settings, which lack it if they came from a backup."""
        key = (act.account, act.chat or ACCOUNT_DEFAULTS)
        blocked = chats.own_settings(tx, key).get("blocked", [])
        if act.person not in blocked:
            self.chat_editor.change(tx, key, ChatChange(blocked=(*blocked, act.person)))
