"""A granted turn: whether its next bubble may go, and how it ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, select, update

from yanshi_contracts.common.model_calls import TokensSpent
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import MaySend, Permission, Snapshot, TurnFinished
from yanshi_contracts.outbox.sends import SendSettled, SendState
from yanshi_judge.chats import store as chats
from yanshi_judge.chats import usage_store
from yanshi_judge.messages import store as lines
from yanshi_judge.messages import withdrawn
from yanshi_judge.notices.notifier import OwnerNotifier, asker, quoted
from yanshi_judge.schedules.retries import Retries
from yanshi_judge.tables import runs, waiting
from yanshi_judge.turns import requests as errands
from yanshi_judge.turns.drafts import Drafts
from yanshi_judge.verdicts.guards import REASONS
from yanshi_judge.verdicts.record import Terms
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.erasure.owner_chat import accounts_of
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.service.context import ServiceContext

_END = update(runs).where(runs.c.id == bindparam("run"))
_CHECKED = (
    "id",
    "account",
    "chat",
    "outcome",
    "expires_at",
    "has_snapshot",
    "terms",
    "answering",
    "opened_at",
)
_STANDING = select(*(runs.c[name] for name in _CHECKED)).where(runs.c.id.in_(bindparam("runs")))
_UNSENT = select(runs.c.messages).where(
    runs.c.id == bindparam("run"), runs.c.outcome == SendState.FAILED.value
)
_MORE_SAID = (
    select(waiting.c.seq)
    .where(waiting.c.chat == bindparam("chat"), waiting.c.account == bindparam("account"))
    .where(waiting.c.addressed, waiting.c.command.is_(None))
    .limit(1)
)


def permissions(tx: Tx, requests: Sequence[MaySend], now: datetime) -> list[Permission]:
    found = {run.id: run for run in tx.rows(_STANDING, runs=[each.run for each in requests])}
    states = chats.states_of(tx, {(run.account, run.chat) for run in found.values()}, now)

    acts = withdrawn.recent(tx, min((run.opened_at for run in found.values()), default=now))

    def permission(run: AnyRow | None, text: str, *, is_first: bool) -> Permission:
        if run is None or not run.has_snapshot:
            return Permission(refusal="the judge has no snapshot for this turn")
        key = (run.account, run.chat)
        if refusal := _refusal(run, states[key], now):
            return Permission(refusal=refusal)
        if withdrawn.forbids(
            tx, withdrawn.missed_by(acts, run.account, run.opened_at), run.id, text
        ):
            return Permission(refusal="words that it answers or repeats were withdrawn")
        if is_first and run.terms == Terms.YIELDS and tx.row(_MORE_SAID, **chats.place(key)):
            return Permission(refusal="more was said first, and the next window answers it all")
        if is_first and run.answering is not None:
            return Permission(quote=lines.quote_if_moved_on(tx, key, run.answering))
        return Permission()

    return [
        permission(found.get(each.run), each.text, is_first=each.position == 0) for each in requests
    ]


def window_if_unsent(tx: Tx, run: str) -> list[str]:
    return list(tx.scalar(_UNSENT, run=run) or ())


def _refusal(run: AnyRow, chat: chats.Chat, now: datetime) -> str | None:
    if run.outcome is not None or now > run.expires_at:
        return f"the turn has ended ({run.outcome or 'expired'})"
    if run.terms == Terms.OWNER_CHAT:
        return None
    if chat.pause is not None:
        return REASONS[chat.pause]
    mode = chat.settings.mode
    is_allowed = mode is Mode.LIVE or (mode is Mode.APPROVE and run.terms == Terms.APPROVED)
    return None if is_allowed else f"the chat's mode is now {mode}"


@dataclass(frozen=True)
class Endings:
    context: ServiceContext
    scheduler: TurnScheduler
    owner: OwnerNotifier
    drafts: Drafts
    retries: Retries

    def finished(self, tx: Tx, turns: Sequence[TurnFinished]) -> None:
        # An erasure blanks a snapshot, and none can begin between this and what is made of it.
        Tombstones.load(tx)
        for turn in turns:
            if turn.held or turn.for_owner or turn.trouble:
                self._involve_owner(tx, turn)
        self.retries.note_turns(tx, turns)
        self._end(tx, [(turn, turn.outcome) for turn in turns if not turn.bubbles])
        spendings = [
            TokensSpent(key=t.run, account=t.account, chat=t.chat, at=t.opened_at, usage=t.usage)
            for t in turns
        ]
        usage_store.record(self.context.settings, tx, spendings)

    def settled(self, tx: Tx, sends: Sequence[SendSettled]) -> None:
        lines.add_said(tx, sends)
        self.context.withdraw(tx, withdrawn.late_echoes(tx, sends, self.context.clock.now()))
        for send in sends:
            errands.reroute(self.context, tx, send)
        self.retries.note_sends(tx, sends)
        self._end(tx, [(send, send.outcome) for send in sends if send.outcome is not None])

    def _end(self, tx: Tx, ended: Sequence[tuple[TurnFinished | SendSettled, str]]) -> None:
        if ended:
            tx.execute(_END, [{"run": turn.run, "outcome": outcome} for turn, outcome in ended])
            self.scheduler.advance(tx, {(turn.account, turn.chat) for turn, _ in ended})

    def _involve_owner(self, tx: Tx, turn: TurnFinished) -> None:
        stored = tx.scalar(select(runs.c.snapshot).where(runs.c.id == turn.run))
        if stored is None or turn.opened_at <= self.context.restored_at:
            return
        if Tombstones.load(tx).covers(turn.account, turn.answers, turn.opened_at, chat=turn.chat):
            return
        self.owner.tell_of_trouble(tx, turn.account, turn.trouble)
        snapshot = Snapshot.model_validate(stored)
        acts = withdrawn.missed_by(
            withdrawn.recent(tx, turn.opened_at), turn.account, turn.opened_at
        )
        told = "\n".join((quoted(snapshot.window), *(bubble.text for bubble in turn.held)))
        if withdrawn.forbids(tx, acts, turn.run, told):
            return
        if turn.held:
            self.drafts.hold(tx, turn, snapshot)
        is_elsewhere = not accounts_of(self.context.settings, (turn.account, turn.chat))
        if turn.for_owner and is_elsewhere:
            self.owner.tell(
                tx,
                turn.account,
                f"{asker(snapshot, turn.chat)}说的事要你本人来定。",
                quoted(snapshot.window),
                occasion=f"pass_on:{turn.run}",
                at=turn.opened_at,
                people=turn.answers,
            )
