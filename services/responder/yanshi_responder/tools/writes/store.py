"""Tools' writes in SQL."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, func, select, update

from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.responder.tools import ActionState
from yanshi_responder.tables import ActionRow, actions
from yanshi_responder.tools.base import Tool
from yanshi_responder.tools.writes.result import ActionResult
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition

BLANK = {"people": None, "arguments": None, "result": None, "receipt": None, "granted": None}

_a = actions.c
_number = func.coalesce(_a.item, _a.seq)


@dataclass(frozen=True)
class Proposal:
    """A write that the model asked for."""

    key: str
    turn: TurnGranted
    tool: Tool
    arguments: dict[str, Any]


def result_of(row: ActionRow) -> ActionResult:
    return ActionResult(ActionState(row.state), row.result or "", row.receipt or "")


@dataclass(frozen=True)
class ActionStore:
    clock: Clock
    jobs: Jobs[ActionRow]

    def find(self, tx: Tx, key: str) -> ActionResult | None:
        row = tx.row_as(ActionRow, select(actions).where(_a.id == key))
        return None if row is None else result_of(row)

    def add_running(self, tx: Tx, proposal: Proposal) -> None:
        tx.insert_new(actions, [self._new_row(proposal, ActionState.RUNNING)])

    def add_waiting(self, tx: Tx, proposal: Proposal, number: int, until: datetime) -> None:
        """Stores a write that waits for the owner, under a number of the inbox."""
        job = {"item": number, "granted": proposal.turn.model_dump_json(), "due_at": until}
        row = self._new_row(proposal, ActionState.WAITING) | job
        tx.insert_new(actions, [row])
        self.jobs.wake(tx, until)

    def highest_without_item(self, tx: Tx) -> int:
        """Returns the highest number of a call that has waited since before there was an inbox."""
        return int(tx.scalar(select(func.max(_a.seq)).where(self._waits(), _a.item.is_(None))) or 0)

    def finish(self, key: str, result: ActionResult, tx: Tx) -> None:
        """Stores a result, unless whoever took the turn over has called the write `unknown`."""
        running = update(actions).where(_a.id == key, _a.state == ActionState.RUNNING)
        tx.execute(running.values(_columns(result)))

    def write(self, job: ActionRow, result: ActionResult, tx: Tx) -> bool:
        """Stores how a leased action stands. Returns False if the lease was lost."""
        return self.jobs.write(tx, job, **_columns(result))

    def release(self, tx: Tx, job: ActionRow) -> bool:
        return self.jobs.release(tx, job, granted=None)

    def abandon(self, tx: Tx, job: ActionRow, error: str) -> None:
        if self.release(tx, job):
            self.end_open(tx, _a.id == job.id)

    def decide(self, accounts: Collection[str], number: int, tx: Tx, *, confirm: bool) -> bool:
        """Stores the owner's word. Returns False unless the action was still waiting."""
        now = self.clock.now()
        state = ActionState.CONFIRMED if confirm else ActionState.DENIED
        waits = (_a.state == ActionState.WAITING, _a.due_at > now, _a.account.in_(accounts))
        decided = update(actions).where(_number == number, *waits).values(state=state, due_at=now)
        self.jobs.wake(tx)
        return tx.execute(decided).rowcount == 1

    def take_over(self, run: str, tx: Tx) -> list[ActionResult]:
        """Returns an earlier worker's writes on a turn. Those that it left running are unknown."""
        cut_off = update(actions).where(_a.run == run, _a.state == ActionState.RUNNING)
        tx.execute(cut_off.where(_a.due_at.is_(None)).values(state=ActionState.UNKNOWN))
        rows = tx.rows_as(ActionRow, select(actions).filter_by(run=run).order_by(_a.seq))
        return [result_of(row) for row in rows]

    def blank(self, tx: Tx, rows: Condition) -> None:
        self.end_open(tx, rows)
        tx.execute(update(actions).where(rows).values(BLANK))

    def end_open(
        self, tx: Tx, *rows: Condition, unstarted: ActionState = ActionState.EXPIRED
    ) -> None:
        ending = update(actions).where(*rows)
        not_run = _a.state.in_((ActionState.WAITING, ActionState.CONFIRMED))
        tx.execute(ending.where(not_run).values(state=unstarted))
        tx.execute(ending.where(_a.state == ActionState.RUNNING).values(state=ActionState.UNKNOWN))
        tx.execute(ending.where(_a.due_at.is_not(None)).values(self.jobs.revoked()))

    def count_waiting_in(self, tx: Tx, account: str, chat: str) -> int:
        here = (_a.account == account, _a.chat == chat, _a.due_at.is_not(None))
        return tx.count(actions, *here, _a.state == ActionState.WAITING)

    def listing(
        self, account: str, *, run: str | None, only_waiting: bool
    ) -> Select[*tuple[Any, ...]]:
        query = select(actions, _number.label("number")).where(_a.account == account)
        if run:
            query = query.where(_a.run == run)
        return query.where(self._waits()) if only_waiting else query

    def _waits(self) -> ColumnElement[bool]:
        not_due = select(_a.seq).where(_a.due_at > self.clock.now()).correlate(None)
        return and_(_a.seq.in_(not_due), _a.state == ActionState.WAITING)

    def _new_row(self, proposal: Proposal, state: ActionState) -> dict[str, Any]:
        turn = proposal.turn
        return {
            "id": proposal.key,
            "run": turn.run,
            "account": turn.account,
            "chat": turn.chat,
            "tool": proposal.tool.name,
            "opened_by": proposal.tool.opened_by,
            "arguments": proposal.arguments,
            "state": state,
            "people": list(turn.people),
            "at": self.clock.now(),
        }


def _columns(result: ActionResult) -> dict[str, str]:
    return {"state": result.state, "result": result.text, "receipt": result.receipt}
