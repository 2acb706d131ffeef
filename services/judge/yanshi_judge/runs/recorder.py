"""How a run's job ends: one fenced write, and all that follows from it."""

from dataclasses import dataclass

from yanshi_contracts.common.model_calls import TokensSpent, trouble_for_the_owner, usage_of
from yanshi_contracts.judge.turns import TurnGranted, Verdict
from yanshi_judge.chats import store as chats
from yanshi_judge.chats import usage_store
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.runs import store as runs
from yanshi_judge.runs.results import RunResult, silence
from yanshi_judge.tables import RunRow
from yanshi_judge.verdicts import activity_store
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.windows.scheduler import TurnScheduler
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones, hold_off_erasure
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log

log = Log("yanshi.judge")


@dataclass(frozen=True)
class RunRecorder:
    settings: Settings
    journal: Journal
    jobs: Jobs[RunRow]
    scheduler: TurnScheduler
    notifier: OwnerNotifier

    def keep_lease(self, tx: Tx, run: RunRow) -> bool:
        """Keeps other workers off the run until the commit. Returns False if one has it already."""
        hold_off_erasure(tx)
        return self.jobs.write(tx, run, fence=run.fence)

    def record(self, run: RunRow, result: RunResult, tx: Tx) -> None:
        calls, key = result.calls, (run.account, run.chat)
        if Tombstones.load(tx).covers_any(run.account, result.people, chat=run.chat):
            result = RunResult(silence(Guard.ERASED))
        if not runs.record(tx, self.jobs, run, result):
            return
        verdict = result.judgement.verdict
        tx.after_commit(
            lambda: log.info("run.judged", trace=run.trace, run=run.id, verdict=verdict)
        )
        if verdict is Verdict.REPLY:
            self.journal.emit(tx, [_grant(run, result)])
        else:
            self.scheduler.advance(tx, [key])
        for step in result.steps:
            step(tx)
        self.notifier.tell_of_model_failure(tx, run.account, trouble_for_the_owner(calls))
        if result.activity is not None:
            activity_store.keep(tx, key, result.activity)
        if result.cut_at is not None:
            chats.put_state(tx, key, cut_at=result.cut_at)
        if calls:
            spent = TokensSpent(
                **chats.place(key), key=run.id, at=run.opened_at, usage=usage_of(calls)
            )
            usage_store.record(self.settings, tx, [spent])


def _grant(run: RunRow, result: RunResult) -> TurnGranted:
    assert result.snapshot is not None, "nothing is said without a snapshot"
    return TurnGranted(
        run=run.id,
        account=run.account,
        chat=run.chat,
        trace=run.trace,
        opened_at=run.opened_at,
        expires_at=run.expires_at,
        answers=tuple(sorted(result.answers)),
        unprompted=result.unprompted,
        urgent=result.snapshot.crisis,
        snapshot=result.snapshot,
        people=result.people,
    )
