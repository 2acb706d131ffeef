"""The responder's job: find a turn's words, and finish it with or without a reply."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from yanshi_contracts.judge.turns import TurnGranted
from yanshi_responder.coach.routine import is_coached
from yanshi_responder.replies.bubbles import with_footnote
from yanshi_responder.replies.composed import WITHDRAWN, Composed, most_urgent
from yanshi_responder.replies.ending import TurnEnding, ending_of
from yanshi_responder.replies.store import TurnStore
from yanshi_responder.replies.withdrawn import readable_now
from yanshi_responder.tables import TurnRow
from yanshi_responder.tools.loop import ToolLoop
from yanshi_responder.tools.writes.store import ActionStore
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import together

_STARTS = 3

IsOutdated = Callable[[], Awaitable[bool]]


@dataclass(frozen=True)
class Responder:
    clock: Clock
    database: Database
    restored_at: Callable[[], datetime]
    store: TurnStore
    actions: ActionStore
    tool_loop_for: Callable[[TurnRow, TurnGranted, IsOutdated], ToolLoop]
    coach: Callable[[TurnGranted, IsOutdated], Awaitable[Composed]]

    async def respond(self, job: TurnRow) -> None:
        turn = _turn_of(job)
        composed, ending = await self._compose(job, turn)
        await self.database.write_when_up(
            lambda tx: self.store.finish(tx, job, turn, composed, ending)
        )

    def abandon(self, tx: Tx, job: TurnRow, error: str) -> None:
        ending = TurnEnding(outcome=f"no reply: {error}")
        self.store.finish(tx, job, _turn_of(job), Composed(), ending)

    async def _compose(self, job: TurnRow, turn: TurnGranted) -> tuple[Composed, TurnEnding]:
        snapshot, earlier_writes = turn.snapshot, []
        if job.fence > 1:
            take_over = partial(self.actions.take_over, turn.run)
            earlier_writes = await self.database.write_when_up(take_over)
        if turn.opened_at <= self.restored_at():
            return Composed(), TurnEnding(outcome="restored")
        if self.clock.now() > turn.expires_at:
            return Composed(), TurnEnding(outcome="expired")
        if snapshot.script is not None:
            # The snapshot holds these words already, so the responder keeps no copy.
            return Composed(), ending_of(snapshot, Composed(snapshot.script.bubbles))
        if earlier_writes:
            # A model asked again might do the same thing in other words, so it is not asked.
            reports = dict.fromkeys(each.for_the_chat(snapshot.language) for each in earlier_writes)
            composed = Composed(with_footnote((), "\n".join(reports), snapshot.settings.label))
        else:
            composed = await self._reply(job, turn)
        return composed, ending_of(snapshot, composed)

    async def _reply(self, job: TurnRow, turn: TurnGranted) -> Composed:
        """Writes the reply, and starts again without any words that are taken back meanwhile."""
        read = partial(self.database.read, partial(readable_now, turn))
        snapshot = await read() if job.fence > 1 else turn.snapshot
        composed = Composed(failure=WITHDRAWN)

        async def is_outdated() -> bool:
            return await read() != snapshot

        for _ in range(_STARTS):
            if snapshot is None:
                break
            readable, earlier = turn.model_copy(update={"snapshot": snapshot}), composed
            if is_coached(snapshot):
                composed = await self.coach(readable, is_outdated)
            else:
                composed = await self.tool_loop_for(job, readable, is_outdated).compose()
            composed = replace(
                composed,
                calls=earlier.calls + composed.calls,
                people=together(earlier.people, composed.people),
                needs_owner=most_urgent(earlier.needs_owner, composed.needs_owner),
            )
            if not composed.is_outdated:
                break
            snapshot = await read()
        return composed


def _turn_of(job: TurnRow) -> TurnGranted:
    assert job.granted is not None, "a turn keeps its event for as long as it is a job"
    return TurnGranted.model_validate_json(job.granted)
