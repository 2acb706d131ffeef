"""What follows the owner's word on a risky call, or their silence."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from yanshi_contracts.common.model_calls import TokensSpent, usage_of
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.memory.recall import CommandAnswer
from yanshi_contracts.responder.tools import ActionState, DecideAction, MessageRequested
from yanshi_prompts.transcript import as_data
from yanshi_responder.replies.bubbles import with_footnote
from yanshi_responder.replies.composer import Composed, Composer
from yanshi_responder.replies.prompt import reply_prompt
from yanshi_responder.tables import actions, calls
from yanshi_responder.tools.base import Broke, Call, Result
from yanshi_responder.tools.toolbox import Toolbox
from yanshi_responder.tools.wording import WORDS
from yanshi_responder.tools.writes.actions import Actions, Ended
from yanshi_runtime.database.jobs import Job, Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.context import ServiceContext

_AFTER_THE_TURN = 1_000_000
"""Orders this reply's model calls after those of the turn itself."""
_FOR_THE_OWNER = {
    ActionState.DONE: "做完了",
    ActionState.FAILED: "没有办成",
    ActionState.UNKNOWN: "中途断了，不确定有没有生效，不会重做",
}


@dataclass(frozen=True)
class Confirmations:
    context: ServiceContext
    jobs: Jobs[Any]
    actions: Actions
    toolbox: Toolbox
    composer: Composer

    async def decide(self, word: DecideAction) -> CommandAnswer:
        decide = partial(self.actions.decide, word.accounts, word.number, confirm=word.confirm)
        if not await self.context.database.write(decide):
            return CommandAnswer(text=f"操作 {word.number} 没有动：它不存在、处理过或过期了。")
        return CommandAnswer(text=f"操作 {word.number} 已{'确认' if word.confirm else '拒绝'}。")

    async def carry_on(self, job: Job) -> None:
        turn, ended = TurnGranted.model_validate_json(job.granted), Ended.of(job)
        if ended.state is ActionState.CONFIRMED:
            ended = await self._run(job, turn)
        elif ended.state is ActionState.RUNNING:
            ended = Ended(ActionState.UNKNOWN, Result("its worker died"))
        elif ended.state is ActionState.WAITING:
            ended = Ended(ActionState.EXPIRED, Result(""))
        if await self._write(job, **ended.values):
            composed = await self._put_in_words(job, turn, ended)
            await self.context.database.write_when_up(
                partial(self._tell, job, turn, ended, composed)
            )

    def abandon(self, tx: Tx, job: Job, error: str) -> None:
        if self.jobs.release(tx, job, granted=None):
            self.actions.end_open(tx, actions.c.id == job.id)

    async def _write(self, job: Job, **values: object) -> bool:
        return await self.context.database.write_when_up(
            lambda tx: self.jobs.write(tx, job, **values)
        )

    async def _run(self, job: Job, turn: TurnGranted) -> Ended:
        try:
            tool = await self.toolbox.find(job.tool, job.opened_by, Call(self.context, turn, None))
        except Broke:
            tool = None
        if tool is None or not await self._write(job, state=ActionState.RUNNING):
            return Ended(ActionState.FAILED, Result("the tool could not be started"))
        call = Call(self.context, turn, tool.checked(job.arguments), job.id)
        return await self.actions.attempt(tool, call)

    async def _put_in_words(self, job: Job, turn: TurnGranted, ended: Ended) -> Composed:
        """An outside tool's result reaches the chat only through the model and the gate."""
        if ended.state is not ActionState.DONE or ended.result.receipt:
            return Composed()
        words = WORDS[turn.snapshot.language]
        *earlier, last = reply_prompt(turn.snapshot)
        news = f"{words.confirmed.format(tool=job.tool)}{words.result} {as_data(ended.result.text)}"
        prompt = [*earlier, last | {"content": last["content"] + news}]
        return await self.composer.compose(turn.account, turn.snapshot, prompt)

    def _tell(self, job: Job, turn: TurnGranted, ended: Ended, composed: Composed, tx: Tx) -> None:
        if not self.jobs.release(tx, job, granted=None):
            return
        snapshot, now, occasion = turn.snapshot, self.context.clock.now(), f"action:{job.seq}"
        plain = with_footnote((), ended.words(snapshot.language), snapshot.settings.label)
        is_elsewhere = (turn.account, turn.chat) not in self.context.settings.owner_chats()
        outcome = _FOR_THE_OWNER.get(ended.state) if is_elsewhere else None
        place: dict[str, Any] = {"account": turn.account, "chat": turn.chat, "at": now}
        words = MessageRequested(
            **place,
            occasion=occasion,
            people=turn.people,
            bubbles=composed.bubbles or plain,
            title=f"操作 {job.seq} {outcome}。" if outcome else "",
        )
        self.context.journal.emit(tx, [words])
        if made := composed.calls:
            row = {"run": turn.run, "fence": _AFTER_THE_TURN + job.fence, "calls": made}
            tx.insert_new(calls, [row])
            self.context.journal.emit(
                tx, [TokensSpent(**place, key=occasion, usage=usage_of(made))]
            )
