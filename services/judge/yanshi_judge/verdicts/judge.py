"""The judge's job: put a window to the rules and then to the model, and freeze its snapshot."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.judge.chats import Mode, Speak
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Snapshot, Verdict
from yanshi_contracts.memory.recall import Recollection
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.usage_store import day_of
from yanshi_judge.messages import store as lines
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.messages.urgent import is_crisis
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.personas import store as personas
from yanshi_judge.snapshots import building, summaries
from yanshi_judge.snapshots.building import Budget, Scene, people_in
from yanshi_judge.snapshots.recalling import recall, relationships
from yanshi_judge.snapshots.summaries import Summary, summarise
from yanshi_judge.turns.endings import window_if_unsent
from yanshi_judge.verdicts import activity_store, throttle
from yanshi_judge.verdicts.guards import MAX_AGE, Guard, guard_against, has_model
from yanshi_judge.verdicts.model import Opinion, ask_judge
from yanshi_judge.verdicts.outcomes import OUTCOMES, silence
from yanshi_judge.verdicts.record import Recorder, RunResult, Terms
from yanshi_judge.verdicts.scripted import Scripted
from yanshi_judge.verdicts.throttle import ChatActivity
from yanshi_runtime.database.jobs import Job
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.erasure.tombstones import together
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.service.context import ServiceContext

_ADDRESSED = Opinion(action=Verdict.REPLY, reason="The twin was addressed.")
_BUDGET_SPENT = "今天的 token 预算用完了，用完的聊天里分身明天才会再说话。详情见 yanshi usage。"


@dataclass(frozen=True)
class _Facts:
    chat: chats.Chat
    persona: Persona | None
    summary: Summary
    rows: list[StoredLine]
    pulse: ChatActivity
    dropped: Collection[str]
    """The window of the last reply, if that was never sent."""


@dataclass(frozen=True)
class Judge:
    context: ServiceContext
    recorder: Recorder
    scripted: Scripted
    owner: OwnerNotifier
    judge_model: ModelClient
    summary_model: ModelClient

    async def decide(self, run: Job) -> None:
        now, write = self.context.clock.now(), self.context.database.write_when_up
        if now > run.expires_at:
            # The window passed the rules when it closed, but that may have been before an outage.
            ruling = RunResult(silence(Guard.STALE))
        elif run.account not in self.context.settings.accounts:
            ruling = RunResult(silence(Guard.NO_MODEL))
        elif run.command or run.cue:
            await write(partial(self._record_scripted, run, await self.scripted.prepare(run)))
            return
        else:
            facts = await self.context.database.read(partial(_read_facts, run, now))
            ruling = await self._rule(run, facts, now)
        await write(partial(self.recorder.record, run, ruling))

    def abandon(self, tx: Tx, run: Job, error: str) -> None:
        guard = Guard.COMMAND_FAILED if run.command else Guard.JUDGE_FAILED
        self.recorder.record(run, RunResult(silence(guard, error)), tx)

    def _record_scripted(self, run: Job, rule: Callable[[Tx], RunResult], tx: Tx) -> None:
        if self.recorder.holds(tx, run):
            self.recorder.record(run, rule(tx), tx)

    async def _rule(self, run: Job, facts: _Facts, now: datetime) -> RunResult:
        settings, pulse, own = facts.chat.settings, facts.pulse, set(run.messages)
        rows = building.readable(facts.rows, settings.blocked)
        new = [row for row in rows if row.id in own]
        texts = (row.text or "" for row in new)
        if is_crisis(facts.persona, texts, in_group=any(row.in_group for row in new)):
            return await self._answer_crisis(run, facts, rows)
        if guard := self._guard_against(run, facts, new):
            return RunResult(silence(guard))
        if facts.chat.is_over_budget(day_of(self.context.settings, run.account, now)):
            tell = partial(self.owner.tell_once_a_day, account=run.account, title=_BUDGET_SPENT)
            return RunResult(silence(Guard.BUDGET), steps=[partial(tell, occasion="budget")])

        assert facts.persona is not None, "a chat's persona is never deleted"
        talkativeness = facts.persona.talkativeness
        pulse = throttle.after_hearing(pulse, new, talkativeness, now.timestamp())
        if guard := throttle.reason_to_skip(pulse, new, settings, talkativeness):
            return RunResult(
                silence(guard), state={"pulse": dump_json(throttle.after_skip(pulse, new))}
            )

        carried = building.unanswered(rows, facts.dropped, now - MAX_AGE)
        is_all = len(facts.rows) < len(own) + building.MAX_LINES
        scene = building.frame(rows, own | carried, Budget(settings.context_tokens), is_all=is_all)
        ruling = await self._weigh(run, facts, facts.persona, scene)
        pulse = throttle.after_verdict(pulse, new, ruling.values["verdict"], talkativeness)
        if ruling.snapshot is not None and ruling.values["verdict"] is Verdict.REPLY:
            terms = _terms(ruling.snapshot, was_dropped=bool(carried))
            pulse = replace(pulse, droppable_run=run.id if "terms" in terms else None)
            ruling = await self._with_summaries(run, facts, scene, ruling, ruling.snapshot)
            ruling.values.update(terms)
        ruling.state["pulse"] = dump_json(pulse)
        return ruling

    async def _answer_crisis(self, run: Job, facts: _Facts, rows: list[StoredLine]) -> RunResult:
        """The answer is fixed words that cost nothing, so only the mode or a pause holds it."""
        settings = facts.chat.settings
        if guard := guard_against(settings, addressed=True) or facts.chat.pause:
            return RunResult(silence(guard))
        assert facts.persona is not None, "only a coach hears a crisis"
        budget = Budget(settings.context_tokens)
        scene = building.frame(rows, set(run.messages), budget, is_all=False)
        ruling = await self._weigh(run, facts, facts.persona, scene)
        snapshot = ruling.snapshot and ruling.snapshot.model_copy(update={"crisis": True})
        return replace(ruling, snapshot=snapshot)

    def _guard_against(self, run: Job, facts: _Facts, new: list[StoredLine]) -> Guard | None:
        if not new:
            is_revoked = any(row.revoked and row.id in run.messages for row in facts.rows)
            return Guard.REVOKED if is_revoked else Guard.ERASED
        if not has_model(self.context.settings, run.account):
            return Guard.NO_MODEL
        addressed = any(row.addressed for row in new)
        return guard_against(facts.chat.settings, addressed=addressed) or facts.chat.pause

    async def _weigh(self, run: Job, facts: _Facts, persona: Persona, scene: Scene) -> RunResult:
        settings, key = facts.chat.settings, (run.account, run.chat)
        snapshot = Snapshot(
            at=self.context.clock.now(),
            timezone=self.context.settings.accounts[run.account].timezone,
            endpoint=self.context.settings.accounts[run.account].endpoint,
            chat=run.chat,
            settings=settings,
            persona=persona,
            language=settings.language or building.language_of(scene, persona.prompt),
            summary=facts.summary.text,
            is_cut=bool(facts.chat.cut_at or scene.dropped),
            recalled=Recollection(),
            **scene.fields(),
        )
        people = together(
            people_in(run.chat, (*scene.context, *scene.window), in_group=scene.in_group),
            facts.summary.people,
        )
        opinion, calls = _ADDRESSED, tuple[ModelCall, ...]()
        # A message to a coach may be a crisis, so no model gets to pass over it.
        if settings.speak is Speak.JUDGED and (scene.in_group or not persona.routine):
            known = await relationships(self.context, key, scene, settings)
            snapshot = snapshot.model_copy(update={"recalled": known})
            consulted = await ask_judge(self.judge_model, run.account, snapshot)
            if consulted.opinion is None:
                failed = silence(Guard.JUDGE_FAILED, consulted.failure)
                return RunResult(failed, people=people, calls=consulted.calls)
            opinion, calls = consulted.opinion, consulted.calls
            snapshot = opinion.applied_to(snapshot)
        values = {"verdict": opinion.action, "reason": opinion.reason, "guard": None}
        values["outcome"] = OUTCOMES[opinion.action]
        if opinion.action is Verdict.SILENCE:
            return RunResult(values, people=people, calls=calls)
        if opinion.action is Verdict.REPLY:
            found = await recall(self.context, key, scene, settings, opinion.search)
            snapshot = snapshot.model_copy(update={"recalled": found})
            people = together(people, building.people_recalled(found))
        steps = []
        if opinion.action is Verdict.DECLINE:
            meant = [line.id for line in snapshot.window if line.addressed]
            steps = [
                partial(lines.mark_declined, key=key, messages=meant or [snapshot.window[-1].id])
            ]
        answers = {row.sender for row in scene.window} | (set() if scene.in_group else {run.chat})
        return RunResult(values, snapshot, people, list(answers), calls, steps=steps)

    async def _with_summaries(
        self, run: Job, facts: _Facts, scene: Scene, ruling: RunResult, snapshot: Snapshot
    ) -> RunResult:
        """Only a turn that speaks pays for these."""
        state = {}
        if scene.dropped:
            state["cut_at"] = min(scene.dropped[-1].seq, scene.window[0].seq - 1)
        dropped = () if scene.is_flood else scene.dropped
        if not (dropped or scene.overflow):
            return replace(ruling, state=state) if state else ruling
        write = partial(summarise, self.summary_model, run.account, snapshot)
        rolled, digest = await asyncio.gather(
            write(dropped, facts.summary.text), write(scene.overflow)
        )
        sources = together(
            facts.summary.people, people_in(run.chat, dropped, in_group=scene.in_group)
        )
        key, summary = (run.account, run.chat), Summary(rolled.text, sources)
        keep = partial(summaries.keep, key=key, summary=summary, now=snapshot.at)
        written = {"summary": rolled.text or snapshot.summary, "omitted_summary": digest.text}
        return replace(
            ruling,
            snapshot=snapshot.model_copy(update=written),
            people=together(ruling.people, sources),
            calls=ruling.calls + rolled.calls + digest.calls,
            state=state,
            steps=[keep] if rolled.text else [],
        )


def _read_facts(run: Job, now: datetime, tx: Tx) -> _Facts:
    key = (run.account, run.chat)
    chat = chats.state_of(tx, key, now)
    name, pulse = chat.settings.persona, activity_store.pulse_of(tx, key, chat)
    return _Facts(
        chat,
        personas.named(tx, name) if name else None,
        summaries.summary_of(tx, key) if chat.cut_at else Summary(),
        lines.around(tx, key, run.messages, after=chat.cut_at, context=building.MAX_LINES),
        pulse,
        window_if_unsent(tx, pulse.droppable_run) if pulse.droppable_run else (),
    )


def _terms(snapshot: Snapshot, *, was_dropped: bool) -> dict[str, Any]:
    """What `may_send` does about talk that goes on while the reply is being written."""
    if snapshot.settings.quiet_ms == 0 or snapshot.settings.mode is not Mode.LIVE:
        return {}
    if snapshot.in_group:
        addressed = [line for line in snapshot.window if line.addressed]
        return {"answering": snapshot.answering or (addressed or snapshot.window)[-1].id}
    return {} if was_dropped else {"terms": Terms.YIELDS}
