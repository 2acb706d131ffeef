"""The responder's job: ask the model, and finish the turn with or without a reply."""

from typing import Any

from yanshi_contracts.personas import Mode
from yanshi_contracts.turns import TurnGranted
from yanshi_responder.bubbles import MAX_REPLY_CHARS, split_bubbles
from yanshi_responder.prompt import reply_prompt
from yanshi_responder.store import TurnStore
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.jobs import Job
from yanshi_runtime.model_client import ModelClient
from yanshi_runtime.node import Node


class Responder:
    def __init__(self, node: Node, store: TurnStore, model: ModelClient) -> None:
        self._node = node
        self._store = store
        self._model = model

    async def respond(self, job: Job) -> None:
        turn = TurnGranted.model_validate_json(job.granted)
        ending = await self._compose(turn)
        await self._node.database.write_when_up(
            lambda tx: self._store.finish(tx, job, turn, **ending)
        )

    def abandon(self, tx: Tx, job: Job, error: str) -> None:
        turn = TurnGranted.model_validate_json(job.granted)
        self._store.finish(tx, job, turn, outcome=f"no reply: {error}")

    async def _compose(self, turn: TurnGranted) -> dict[str, Any]:
        if turn.opened_at <= self._node.restored_at:
            return {"outcome": "restored"}
        if self._node.clock.now() > turn.expires_at:
            return {"outcome": "expired"}
        answer = await self._model.ask(turn.account, reply_prompt(turn.snapshot))
        if answer.text is None or len(answer.text) > MAX_REPLY_CHARS:
            why = answer.error or f"the answer was over {MAX_REPLY_CHARS} characters"
            return {"made": answer.calls, "outcome": f"no reply: {why}"}
        outcome = "" if turn.snapshot.settings.mode is Mode.LIVE else "drafted"
        return {"made": answer.calls, "draft": split_bubbles(answer.text), "outcome": outcome}
