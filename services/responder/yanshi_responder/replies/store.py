"""Turns and their model calls in SQL."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from sqlalchemy import delete, select, update

from yanshi_contracts.common.model_calls import ModelCall, trouble_for_the_owner, usage_of
from yanshi_contracts.judge.turns import Draft, TurnEvent, TurnFinished, TurnGranted
from yanshi_contracts.responder.check import Attempt
from yanshi_responder.replies import counting, repeated, repeated_store
from yanshi_responder.replies.composed import Composed
from yanshi_responder.replies.ending import TurnEnding
from yanshi_responder.tables import TurnRow, calls, turns
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.telemetry.logs import Log

BLANK = {"people": None, "granted": None, "draft": None, "attempts": None}

_ERASED = TurnEnding(outcome="erased")

log = Log("yanshi.responder")


class TurnStore:
    def __init__(
        self, accounts: Collection[str], clock: Clock, journal: Journal, jobs: Jobs[TurnRow]
    ) -> None:
        self._clock = clock
        self._journal = journal
        self._jobs = jobs
        counting.start_from_zero(accounts)

    def accept(self, tx: Tx, grants: Sequence[TurnGranted]) -> None:
        tombstones = Tombstones.load(tx)
        erased = {
            turn.run: turn
            for turn in grants
            if tombstones.covers_any(turn.account, turn.people, chat=turn.chat)
        }
        rows = [
            {
                "id": turn.run,
                "account": turn.account,
                "chat": turn.chat,
                "opened_at": turn.opened_at,
                "granted": turn.model_dump_json(),
                "people": list(turn.people),
                "draft": None,
                "attempts": None,
                "due_at": self._clock.now(),
            }
            | (BLANK | {"due_at": None} if turn.run in erased else {})
            for turn in grants
        ]
        for (run,) in tx.insert_new(turns, rows, "id"):
            if run in erased:
                self._announce(tx, erased[run], _ERASED)
        self._jobs.wake(tx)

    def finish(
        self, tx: Tx, job: TurnRow, turn: TurnGranted, composed: Composed, ending: TurnEnding
    ) -> None:
        tombstones = Tombstones.load(tx)
        if tombstones.covers_any(turn.account, turn.people, chat=turn.chat):
            return
        if tombstones.covers_any(turn.account, composed.people, chat=turn.chat):
            if self._jobs.release(tx, job, **BLANK):
                self._announce(tx, turn, _ERASED)
            return
        made = composed.calls
        draft = [bubble.written for bubble in composed.bubbles]
        if composed.people:
            _add_people(tx, job, composed.people)
        gate, attempts = composed.gate or None, composed.attempts or None
        if self._jobs.release(tx, job, granted=None, draft=draft, gate=gate, attempts=attempts):
            if composed.keep is not None:
                composed.keep(tx)
            tx.after_commit(partial(counting.count_attempts, turn.account, composed.attempts))
            if said := (*ending.bubbles, *ending.held, *ending.shadowed):
                reply = "\n".join(bubble.text for bubble in said)
                repeats = repeated.find(turn, reply, list(composed.people))
                people = repeated_store.record(tx, turn, repeats)
                turn = turn.model_copy(update={"answers": tuple(sorted({*turn.answers, *people}))})
            self._announce(tx, turn, ending, made)
        else:
            made = tuple(call.model_copy(update={"late": True}) for call in made)
        if made:
            add_calls(tx, job.id, job.fence, made)

    def blank(self, tx: Tx, rows: Condition) -> None:
        """Takes the words out of these turns and their calls, and ends those under way."""
        for (granted,) in tx.rows(
            select(turns.c.granted).where(rows, turns.c.granted.is_not(None))
        ):
            self._announce(tx, TurnGranted.model_validate_json(granted), _ERASED)
        tx.execute(delete(calls).where(calls.c.run.in_(select(turns.c.id).where(rows))))
        tx.execute(update(turns).where(rows).values(BLANK | self._jobs.revoked()))

    def _announce(
        self, tx: Tx, turn: TurnGranted, ending: TurnEnding, made: Sequence[ModelCall] = ()
    ) -> None:
        finished = TurnFinished(
            **{name: getattr(turn, name) for name in TurnEvent.model_fields},
            **vars(ending),
            usage=usage_of(made),
            trouble=trouble_for_the_owner(made),
        )
        self._journal.emit(tx, [finished])
        fields = {"trace": turn.trace, "run": turn.run, "outcome": finished.outcome or "reply"}
        tx.after_commit(lambda: log.info("turn.finished", **fields))


def _add_people(tx: Tx, job: TurnRow, people: Iterable[str]) -> None:
    """Adds people to a turn, unfenced: an erasure must find a late worker's calls too."""
    known = tx.scalar(select(turns.c.people).filter_by(id=job.id).with_for_update()) or ()
    tx.execute(update(turns).filter_by(id=job.id).values(people=list({*known, *people})))


def add_calls(tx: Tx, run: str, fence: int, made: Sequence[ModelCall]) -> None:
    tx.insert_new(calls, [{"run": run, "fence": fence, "calls": made}])


def drafts_of(account: str, runs: Sequence[str], tx: Tx) -> dict[str, list[str]]:
    """Returns the draft of each of these runs that has one."""
    query = select(turns.c.id, turns.c.draft).where(
        turns.c.id.in_(runs), turns.c.account == account, turns.c.draft.is_not(None)
    )
    return {turn.id: turn.draft for turn in tx.rows(query)}


def draft_of(tx: Tx, account: str, run: str) -> Draft:
    turn = tx.row_as(TurnRow, select(turns).filter_by(id=run, account=account))
    if turn is None:
        return Draft()
    made = tx.rows(select(calls.c.calls).where(calls.c.run == run).order_by(calls.c.fence))
    return Draft(
        draft=tuple(turn.draft or ()),
        gate=tuple(turn.gate or ()),
        attempts=tuple(map(Attempt.model_validate, turn.attempts or ())),
        model_calls=tuple(call for (some,) in made for call in some),
    )
