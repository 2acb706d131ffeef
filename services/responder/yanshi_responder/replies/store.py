"""Turns and their model calls in SQL."""

from collections.abc import Iterable, Sequence
from typing import Any

from prometheus_client import Counter
from sqlalchemy import delete, select, update

from yanshi_contracts.common.model_calls import trouble_for_the_owner, usage_of
from yanshi_contracts.judge.turns import Draft, TurnEvent, TurnFinished, TurnGranted
from yanshi_responder.replies import repeated
from yanshi_responder.replies.composer import Composed
from yanshi_responder.tables import calls, turns
from yanshi_runtime.database.jobs import Job, Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.telemetry.counting import from_zero
from yanshi_runtime.telemetry.logs import Log

BLANK = {"people": None, "granted": None, "draft": None}

log = Log("yanshi.responder")
gated = Counter("yanshi_gate_actions", "Flaws in drafts, mended or refused.", ["account", "action"])


class TurnStore:
    def __init__(self, context: ServiceContext, jobs: Jobs[Any]) -> None:
        self._context = context
        self._jobs = jobs
        from_zero(gated, context.settings.accounts, ("mended", "refused"))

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
                "due_at": self._context.clock.now(),
            }
            | (BLANK | {"due_at": None} if turn.run in erased else {})
            for turn in grants
        ]
        for (run,) in tx.insert_new(turns, rows, "id"):
            if run in erased:
                self._announce(tx, erased[run], outcome="erased")
        self._jobs.wake(tx)

    def finish(
        self,
        tx: Tx,
        job: Job,
        turn: TurnGranted,
        composed: Composed,
        **ending: Any,
    ) -> None:
        tombstones = Tombstones.load(tx)
        if tombstones.covers_any(turn.account, turn.people, chat=turn.chat):
            return
        if tombstones.covers_any(turn.account, composed.people, chat=turn.chat):
            if self._jobs.release(tx, job, **BLANK):
                self._announce(tx, turn, outcome="erased")
            return
        made = composed.calls
        draft = [bubble.written for bubble in composed.bubbles]
        if composed.people:
            _add_people(tx, job, composed.people)
        if self._jobs.release(tx, job, granted=None, draft=draft, gate=composed.gate or None):
            if composed.keep is not None:
                composed.keep(tx)
            for note in composed.gate:
                action = "refused" if note.startswith("refused") else "mended"
                tx.after_commit(gated.labels(turn.account, action).inc)
            trouble = trouble_for_the_owner(made)
            if said := (*ending.get("bubbles", ()), *ending.get("held", ())):
                reply = "\n".join(bubble.text for bubble in said)
                people = repeated.note(tx, turn, repeated.find(turn, reply, list(composed.people)))
                turn = turn.model_copy(update={"answers": tuple(sorted({*turn.answers, *people}))})
            self._announce(tx, turn, usage=usage_of(made), trouble=trouble, **ending)
        else:
            made = tuple(call.model_copy(update={"late": True}) for call in made)
        if made:
            tx.insert_new(calls, [{"run": job.id, "fence": job.fence, "calls": made}])

    def blank(self, tx: Tx, rows: Condition) -> None:
        """Takes the words out of these turns and their calls, and ends those under way."""
        for (granted,) in tx.rows(
            select(turns.c.granted).where(rows, turns.c.granted.is_not(None))
        ):
            self._announce(tx, TurnGranted.model_validate_json(granted), outcome="erased")
        tx.execute(delete(calls).where(calls.c.run.in_(select(turns.c.id).where(rows))))
        tx.execute(update(turns).where(rows).values(BLANK | self._jobs.revoked()))

    def _announce(self, tx: Tx, turn: TurnGranted, **ending: Any) -> None:
        finished = TurnFinished(
            **{name: getattr(turn, name) for name in TurnEvent.model_fields}, **ending
        )
        self._context.journal.emit(tx, [finished])
        fields = {"trace": turn.trace, "run": turn.run, "outcome": finished.outcome or "reply"}
        tx.after_commit(lambda: log.info("turn.finished", **fields))


def _add_people(tx: Tx, job: Job, people: Iterable[str]) -> None:
    """Not fenced: a late worker's calls are kept too, and an erasure must find them."""
    known = tx.scalar(select(turns.c.people).filter_by(id=job.id).with_for_update()) or ()
    tx.execute(update(turns).filter_by(id=job.id).values(people=list({*known, *people})))


def draft_of(tx: Tx, account: str, run: str) -> Draft:
    turn = tx.row(select(turns.c.draft, turns.c.gate).filter_by(id=run, account=account))
    if turn is None:
        return Draft()
    made = tx.rows(select(calls.c.calls).where(calls.c.run == run).order_by(calls.c.fence))
    return Draft(
        draft=turn.draft or (),
        gate=turn.gate or (),
        model_calls=tuple(call for (some,) in made for call in some),
    )
