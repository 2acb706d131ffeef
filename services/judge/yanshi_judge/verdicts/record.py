"""How a run's job ends: one fenced write, and all that follows from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from yanshi_contracts.common.model_calls import (
    ModelCall,
    TokensSpent,
    trouble_for_the_owner,
    usage_of,
)
from yanshi_contracts.judge.turns import Snapshot, TurnGranted, Verdict
from yanshi_judge.chats import store as chats
from yanshi_judge.chats import usage_store
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.verdicts.outcomes import count_verdict, silence
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.database.jobs import Job, Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import People, Tombstones
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.telemetry.logs import Log

log = Log("yanshi.judge")


class Terms(StrEnum):
    OWNER_CHAT = "owner_chat"
    APPROVED = "approved"
    YIELDS = "yields"
    """The draft is dropped if more is said to the twin before its first bubble."""


@dataclass(frozen=True)
class RunResult:
    values: dict[str, Any]
    """For the run's row."""
    snapshot: Snapshot | None = None
    people: People = field(default_factory=dict)
    """Whose words the snapshot and the calls hold."""
    answers: Sequence[str] = ()
    calls: tuple[ModelCall, ...] = ()
    state: dict[str, Any] = field(default_factory=dict)
    """For the chat's row."""
    steps: Sequence[Callable[[Tx], None]] = ()
    unprompted: bool = False


class Recorder:
    def __init__(
        self,
        context: ServiceContext,
        jobs: Jobs[Any],
        scheduler: TurnScheduler,
        owner: OwnerNotifier,
    ) -> None:
        self._context = context
        self._jobs = jobs
        self._scheduler = scheduler
        self._owner = owner

    def holds(self, tx: Tx, run: Job) -> bool:
        """If so, nobody takes the run over before this transaction ends."""
        Tombstones.load(tx)
        return self._jobs.write(tx, run, fence=run.fence)

    def record(self, run: Job, ruling: RunResult, tx: Tx) -> None:
        calls, key = ruling.calls, (run.account, run.chat)
        if Tombstones.load(tx).covers_any(run.account, ruling.people, chat=run.chat):
            ruling = RunResult(silence(Guard.ERASED))
        if not self._jobs.release(tx, run, **_row(ruling)):
            return
        verdict = ruling.values["verdict"]
        count_verdict(tx, run.account, ruling.values)
        tx.after_commit(
            lambda: log.info("run.judged", trace=run.trace, run=run.id, verdict=verdict)
        )
        if verdict is Verdict.REPLY:
            self._context.journal.emit(tx, [_grant(run, ruling)])
        else:
            self._scheduler.advance(tx, [key])
        for step in ruling.steps:
            step(tx)
        self._owner.tell_of_trouble(tx, run.account, trouble_for_the_owner(calls))
        if ruling.state:
            chats.put_state(tx, key, **ruling.state)
        if calls:
            spent = TokensSpent(
                **chats.place(key), key=run.id, at=run.opened_at, usage=usage_of(calls)
            )
            usage_store.record(self._context.settings, tx, [spent])


def _row(ruling: RunResult) -> dict[str, Any]:
    is_kept = ruling.snapshot is not None
    return ruling.values | {
        "snapshot": ruling.snapshot,
        "has_snapshot": is_kept,
        "model_calls": ruling.calls or None,
        "people": list(ruling.people) if is_kept or ruling.calls else None,
        "cue": None,
    }


def _grant(run: Job, ruling: RunResult) -> TurnGranted:
    assert ruling.snapshot is not None, "nothing is said without a snapshot"
    return TurnGranted(
        run=run.id,
        account=run.account,
        chat=run.chat,
        trace=run.trace,
        opened_at=run.opened_at,
        expires_at=run.expires_at,
        answers=tuple(sorted(ruling.answers)),
        unprompted=ruling.unprompted,
        snapshot=ruling.snapshot,
        people=ruling.people,
    )
