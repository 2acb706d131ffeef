"""Writes. Each is on disk before it runs, runs at most once, and if risky waits for the owner."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import select, update

from yanshi_contracts.common.words import Language
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.responder.tools import ActionState, MessageRequested
from yanshi_prompts.transcript import as_data
from yanshi_responder.tables import actions
from yanshi_responder.tools import policy
from yanshi_responder.tools.base import Broke, Call, Refused, Result, Tier, Tool
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.wording import WORDS
from yanshi_runtime.database.jobs import Job, Jobs
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.text.incoming import cut

MAX_WAITING_PER_CHAT = 3
BLANK = {"people": None, "arguments": None, "result": None, "receipt": None, "granted": None}

_a = actions.c


@dataclass(frozen=True)
class Ended:
    state: ActionState
    result: Result

    @staticmethod
    def of(row: AnyRow) -> "Ended":
        return Ended(ActionState(row.state), Result(row.result or "", row.receipt or ""))

    @property
    def values(self) -> dict[str, Any]:
        return {"state": self.state, "result": self.result.text, "receipt": self.result.receipt}

    def words(self, language: Language) -> str:
        words = WORDS[language]
        return {
            ActionState.DONE: self.result.receipt or words.done,
            ActionState.FAILED: words.could_not,
            ActionState.UNKNOWN: words.unknown,
            ActionState.DENIED: words.denied,
            ActionState.EXPIRED: words.expired,
        }.get(self.state, words.waiting)


class Actions:
    def __init__(
        self, context: ServiceContext, toolbox: Toolbox, turns: Jobs[Any], waiting: Jobs[Any]
    ) -> None:
        self._context = context
        self._toolbox = toolbox
        self._turns = turns
        self._waiting = waiting

    async def propose(
        self, job: Job, turn: TurnGranted, tool: Tool, arguments: dict[str, Any], tier: Tier
    ) -> Ended:
        named = "\n".join((turn.run, tool.name, policy.shown(arguments)))
        key = hashlib.blake2s(named.encode(), digest_size=12).hexdigest()
        write = self._context.database.write_when_up
        if ended := await write(partial(self._record, job, turn, key, tool, arguments, tier)):
            return ended
        ended = await self.attempt(tool, Call(self._context, turn, tool.checked(arguments), key))
        # Whoever took the turn over has called it `unknown`, and that is final.
        running = update(actions).where(_a.id == key, _a.state == ActionState.RUNNING)
        await write(lambda tx: tx.execute(running.values(ended.values)))
        return ended

    async def attempt(self, tool: Tool, call: Call) -> Ended:
        max_chars = self._context.settings.tools.max_result_chars
        try:
            result = await self._toolbox.run(tool, call)
        except Refused as refusal:
            return Ended(ActionState.FAILED, Result(cut(str(refusal), max_chars)))
        except Broke as error:
            return Ended(ActionState.UNKNOWN, Result(str(error)))
        return Ended(ActionState.DONE, Result(cut(result.text, max_chars), result.receipt))

    def decide(self, accounts: Collection[str], number: int, tx: Tx, *, confirm: bool) -> bool:
        """False unless it was still waiting."""
        now = self._context.clock.now()
        state = ActionState.CONFIRMED if confirm else ActionState.DENIED
        waits = (_a.state == ActionState.WAITING, _a.due_at > now, _a.account.in_(accounts))
        decided = update(actions).where(_a.seq == number, *waits).values(state=state, due_at=now)
        self._waiting.wake(tx)
        return tx.execute(decided).rowcount == 1

    def blank(self, tx: Tx, *conditions: Any) -> int:
        self.end_open(tx, *conditions)
        return tx.execute(update(actions).where(*conditions).values(BLANK)).rowcount

    def end_open(self, tx: Tx, *conditions: Any, unstarted: str = ActionState.EXPIRED) -> None:
        ending = update(actions).where(*conditions)
        not_run = _a.state.in_((ActionState.WAITING, ActionState.CONFIRMED))
        tx.execute(ending.where(not_run).values(state=unstarted))
        tx.execute(ending.where(_a.state == ActionState.RUNNING).values(state=ActionState.UNKNOWN))
        tx.execute(ending.where(_a.due_at.is_not(None)).values(self._waiting.revoked()))

    def _record(
        self,
        job: Job,
        turn: TurnGranted,
        key: str,
        tool: Tool,
        arguments: dict[str, Any],
        tier: Tier,
        tx: Tx,
    ) -> Ended | None:
        """None means that it is now on record as running, and must be run."""
        is_erased = Tombstones.load(tx).covers_any(turn.account, turn.people, chat=turn.chat)
        if is_erased or not self._turns.write(tx, job, account=turn.account):
            return Ended(ActionState.EXPIRED, Result(""))
        if earlier := tx.row(select(actions).where(_a.id == key)):
            return Ended.of(earlier)
        now = self._context.clock.now()
        row = {
            **{name: getattr(turn, name) for name in ("run", "account", "chat")},
            "id": key,
            "tool": tool.name,
            "opened_by": tool.opened_by,
            "arguments": arguments,
            "state": ActionState.RUNNING,
            "people": list(turn.people),
            "at": now,
        }
        if tier is Tier.WRITE:
            tx.insert_new(actions, [row])
            return None
        here = (_a.account == turn.account, _a.chat == turn.chat, _a.due_at.is_not(None))
        if tx.count(actions, *here, _a.state == ActionState.WAITING) >= MAX_WAITING_PER_CHAT:
            return Ended(ActionState.FAILED, Result("too many calls already wait for the owner"))
        due_at = now + timedelta(seconds=self._context.settings.tools.confirm_within_s)
        row |= {"state": ActionState.WAITING, "granted": turn.model_dump_json(), "due_at": due_at}
        [(number,)] = tx.insert_new(actions, [row], "seq")
        self._waiting.wake(tx, due_at)
        self._context.journal.emit(tx, [_question(turn, number, tool, arguments, now)])
        return Ended(ActionState.WAITING, Result(""))


def left_behind(run: str, tx: Tx) -> list[Ended]:
    """The writes of an earlier worker on this turn."""
    cut_off = update(actions).where(_a.run == run, _a.state == ActionState.RUNNING)
    tx.execute(cut_off.where(_a.due_at.is_(None)).values(state=ActionState.UNKNOWN))
    return [Ended.of(row) for row in tx.rows(select(actions).filter_by(run=run).order_by(_a.seq))]


def _question(
    turn: TurnGranted, number: int, tool: Tool, arguments: dict[str, Any], now: datetime
) -> MessageRequested:
    return MessageRequested(
        account=turn.account,
        occasion=f"confirm:{number}",
        at=now,
        people=turn.people,
        title=f"操作 {number} 等你确认：{tool.name}",
        detail=f"来自聊天 {as_data(turn.chat)}\n{policy.shown(arguments)}\n"
        f"回「确认 {number}」或「拒绝 {number}」。",
    )
