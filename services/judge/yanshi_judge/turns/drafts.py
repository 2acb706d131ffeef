"""`approve` mode: a draft waits for the owner, who may send it once, while it is fresh."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Select, select, update

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.common.words import verbatim
from yanshi_contracts.judge.approvals import Decision, HeldDraft
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import Script, SendPolicy, Snapshot, TurnFinished
from yanshi_contracts.outbox.sends import Bubble
from yanshi_judge.chats import store as chats
from yanshi_judge.messages.withdrawn import forbids
from yanshi_judge.notices.notifier import OwnerNotifier, asker, quoted
from yanshi_judge.tables import drafts
from yanshi_judge.verdicts.guards import MAX_AGE
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.erasure.tombstones import hold_off_erasure
from yanshi_runtime.errors import BadInput, NotFound

ALL: Select[*tuple[Any, ...]] = select(drafts)


class Drafts:
    def __init__(
        self,
        clock: Clock,
        restored_at: Callable[[], datetime],
        scheduler: TurnScheduler,
        owner: OwnerNotifier,
    ) -> None:
        self._clock = clock
        self._restored_at = restored_at
        self._scheduler = scheduler
        self._owner = owner

    def hold(self, tx: Tx, turn: TurnFinished, snapshot: Snapshot) -> None:
        now = self._clock.now()
        row = {"run": turn.run, "account": turn.account, "chat": turn.chat, "state": "waiting"}
        row_times = {"opened_at": turn.opened_at, "at": now, "expires_at": turn.expires_at}
        words = {"bubbles": turn.held, "people": turn.answers}
        for (number,) in tx.insert_new(drafts, [{**row, **row_times, **words}], "seq"):
            minutes = max(1, int((turn.expires_at - now).total_seconds() // 60))
            detail = [
                quoted(snapshot.window),
                *("[表情]" if bubble.sticker else bubble.written for bubble in turn.held),
                f"——{minutes} 分钟内回「发 {number}」「改 {number} 新的话」或「不发 {number}」",
            ]
            self._owner.tell(
                tx,
                turn.account,
                verbatim(f"草稿 {number}：回{asker(snapshot, turn.chat).say('zh')}"),
                verbatim("\n".join(detail)),
                occasion=f"draft:{turn.run}",
                at=turn.opened_at,
                people=turn.answers,
                urgent=False,
            )

    def lately(self, tx: Tx, accounts: Collection[str], made_by: datetime) -> Sequence[AnyRow]:
        """What the owner can have had in mind at that time, even if it has just lapsed."""
        recent = (drafts.c.opened_at > made_by - 2 * MAX_AGE, drafts.c.bubbles.is_not(None))
        theirs = (drafts.c.account.in_(accounts), drafts.c.at <= made_by)
        return tx.rows(ALL.where(*recent, *theirs, drafts.c.state == "waiting").order_by("seq"))

    def undecided(self) -> Select[*tuple[Any, ...]]:
        """Those that `shown` calls waiting."""
        now = self._clock.now()
        recent = drafts.c.opened_at > max(now - 2 * MAX_AGE, self._restored_at())
        fresh = select(drafts.c.seq).where(recent, drafts.c.bubbles.is_not(None))
        waiting = (drafts.c.state == "waiting", drafts.c.expires_at >= now)
        return ALL.where(drafts.c.seq.in_(fresh.correlate(None)), *waiting)

    def decide(
        self,
        tx: Tx,
        accounts: Collection[str],
        number: int,
        decision: Decision,
        said_at: datetime | None = None,
    ) -> HeldDraft:
        """It raises before it changes anything. A word said in time counts, though it waited."""
        hold_off_erasure(tx)
        its = ALL.where(drafts.c.seq == number, drafts.c.account.in_(accounts))
        row = tx.row(its.with_for_update())
        if row is None:
            raise NotFound(f"There is no draft {number}.")
        draft = self.shown(**row._mapping, as_of=said_at)
        if draft.state != "waiting":
            raise BadInput(f"Draft {number} is {draft.state}, and cannot be decided again.")
        change = self._send(tx, row, draft, decision) if decision.send else {"state": "discarded"}
        tx.execute(update(drafts).where(drafts.c.seq == number).values(change))
        return draft.model_copy(update=change)

    def shown(
        self,
        *,
        seq: int,
        state: str,
        bubbles: Any,
        opened_at: datetime,
        as_of: datetime | None = None,
        **row: Any,
    ) -> HeldDraft:
        as_of = as_of or self._clock.now()
        is_fresh = self._restored_at() < opened_at and as_of <= row["expires_at"]
        if state == "waiting" and not (is_fresh and bubbles):
            state = "lapsed"
        return HeldDraft.model_validate(
            row | {"number": seq, "state": state, "bubbles": bubbles or ()}
        )

    def _send(self, tx: Tx, row: AnyRow, draft: HeldDraft, decision: Decision) -> dict[str, str]:
        key = (row.account, row.chat)
        chat = chats.state_of(tx, key, self._clock.now())
        if chat.pause is not None:
            raise BadInput(chat.pause.reason)
        if chat.settings.mode not in (Mode.APPROVE, Mode.LIVE):
            raise BadInput(f"The chat's mode is now {chat.settings.mode}.")
        state = "approved" if decision.text is None else "edited"
        script = Script(
            cause=f"The owner {state} draft {draft.number}, of run {draft.run}.",
            bubbles=draft.bubbles if decision.text is None else (Bubble(text=decision.text),),
            licence=SendPolicy.APPROVED,
        )
        queued = QueuedTurn(script=script, people=row.people)
        run = self._scheduler.enqueue_turn(
            tx, key, queued, occasion=f"approval:{draft.run}", at=row.opened_at
        )
        return {"state": state, "sent_in": run}


def drop_drafts(tx: Tx, act: WordsWithdrawn) -> None:
    """Blanks each draft that still waits for the owner, and rests on the withdrawn words."""
    waiting = select(drafts.c.seq, drafts.c.run, drafts.c.bubbles).where(
        drafts.c.bubbles.is_not(None),
        drafts.c.opened_at > act.at - 2 * MAX_AGE,
        drafts.c.account == act.account,
        drafts.c.state == "waiting",
    )
    for draft in tx.rows(waiting):
        if forbids(tx, [act], draft.run, "\n".join(bubble["text"] for bubble in draft.bubbles)):
            tx.execute(update(drafts).where(drafts.c.seq == draft.seq).values(bubbles=None))
