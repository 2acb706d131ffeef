"""The responder's job: find a turn's words, and finish it with or without a reply."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import Snapshot, TurnGranted
from yanshi_responder.coach.routine import is_coached
from yanshi_responder.replies.bubbles import with_footnote
from yanshi_responder.replies.composer import Composed, Composer
from yanshi_responder.replies.store import TurnStore
from yanshi_responder.tools.loop import ToolLoop
from yanshi_responder.tools.writes.actions import left_behind
from yanshi_runtime.database.jobs import Job
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.context import ServiceContext


class Responder:
    def __init__(
        self,
        context: ServiceContext,
        store: TurnStore,
        composer: Composer,
        loop_for: Callable[[Job, TurnGranted], ToolLoop],
        coach: Callable[[TurnGranted], Awaitable[Composed]],
    ) -> None:
        self._context = context
        self._store = store
        self._composer = composer
        self._loop_for = loop_for
        self._coach = coach

    async def respond(self, job: Job) -> None:
        turn = TurnGranted.model_validate_json(job.granted)
        composed, ending = await self._compose(job, turn)
        await self._context.database.write_when_up(
            lambda tx: self._store.finish(tx, job, turn, composed, **ending)
        )

    def abandon(self, tx: Tx, job: Job, error: str) -> None:
        turn = TurnGranted.model_validate_json(job.granted)
        self._store.finish(tx, job, turn, Composed(), outcome=f"no reply: {error}")

    async def _compose(self, job: Job, turn: TurnGranted) -> tuple[Composed, dict[str, Any]]:
        write = self._context.database.write_when_up
        earlier = await write(partial(left_behind, turn.run)) if job.fence > 1 else ()
        if turn.opened_at <= self._context.restored_at:
            return Composed(), {"outcome": "restored"}
        if self._context.clock.now() > turn.expires_at:
            return Composed(), {"outcome": "expired"}
        if (script := turn.snapshot.script) is not None:
            # The snapshot holds these words already, so the responder keeps no copy.
            return Composed(), _ending(turn.snapshot, Composed(script.bubbles))
        snapshot = turn.snapshot
        if earlier:
            # A model asked again might do the same thing in other words, so it is not asked.
            report = "\n".join(dict.fromkeys(each.words(snapshot.language) for each in earlier))
            composed = Composed(with_footnote((), report, snapshot.settings.label))
        elif is_coached(snapshot):
            composed = await self._coach(turn)
        else:
            loop = self._loop_for(job, turn)
            composed = loop.conclude(await self._composer.compose(turn.account, snapshot, via=loop))
        return composed, _ending(snapshot, composed)


def _ending(snapshot: Snapshot, composed: Composed) -> dict[str, Any]:
    mode = snapshot.settings.mode
    is_live = mode is Mode.LIVE or bool(snapshot.script and snapshot.script.licence)
    # In any other mode the owner is reading the chat, or the draft, themselves.
    ending: dict[str, Any] = {"for_owner": composed.for_owner and is_live}
    if not composed.bubbles:
        return ending | {"outcome": f"no reply: {composed.failure}"}
    if is_live:
        return ending | {"bubbles": composed.bubbles}
    return ending | {"outcome": "drafted", "held": composed.bubbles * (mode is Mode.APPROVE)}
