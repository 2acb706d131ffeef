"""The judge's job: put a window to the rules and then to the model, and freeze its snapshot."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.common.words import phrase
from yanshi_contracts.judge.chats import Mode, Speak
from yanshi_contracts.judge.likeness.likelihood import Likelihood
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import SendPolicy, Snapshot, Verdict
from yanshi_contracts.memory.recall import Recollection
from yanshi_judge.about.knowledge import Knowledge, read_knowledge
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.usage_store import day_of
from yanshi_judge.emergencies.noticing import Emergencies, sounds_urgent
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.lessons.choosing import read_taught
from yanshi_judge.messages import store as lines
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.messages.urgent import is_crisis
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.participation.counts import ParticipationCounts
from yanshi_judge.participation.estimate import estimate
from yanshi_judge.personas import store as personas
from yanshi_judge.runs.recorder import RunRecorder
from yanshi_judge.runs.results import Judgement, RunResult, reply, silence, silence_by_error
from yanshi_judge.runs.store import window_if_unsent
from yanshi_judge.snapshots import building, summary_store
from yanshi_judge.snapshots.building import Budget, Scene, people_in
from yanshi_judge.snapshots.recalling import Recaller
from yanshi_judge.snapshots.summaries import summarise
from yanshi_judge.snapshots.summary_store import Summary
from yanshi_judge.tables import RunRow
from yanshi_judge.verdicts import activity_store, throttle
from yanshi_judge.verdicts.guards import MAX_AGE, Guard, guard_against, has_model
from yanshi_judge.verdicts.model import Opinion, ask_judge
from yanshi_judge.verdicts.scripted import FixedTurns
from yanshi_judge.verdicts.throttle import ChatActivity
from yanshi_judge.windows.planning import ANSWERING_COMMANDS
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import together
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.settings.root import Settings

_NO_OPINION = Opinion(action=Verdict.REPLY)
"""Stands in where the judge model is not asked."""


@dataclass(frozen=True)
class _Facts:
    chat: chats.Chat
    persona: Persona | None
    summary: Summary
    rows: list[StoredLine]
    activity: ChatActivity
    dropped: Collection[str]
    """The window of the last reply, if that was never sent."""
    knowledge: Knowledge


@dataclass(frozen=True)
class Judge:
    database: Database
    settings: Settings
    clock: Clock
    recorder: RunRecorder
    recaller: Recaller
    participation: ParticipationCounts
    fixed_turns: FixedTurns
    notifier: OwnerNotifier
    opener: ItemOpener
    emergencies: Emergencies
    judge_model: ModelClient
    summary_model: ModelClient

    async def decide(self, run: RunRow) -> None:
        now, write = self.clock.now(), self.database.write_when_up
        if now > run.expires_at and run.command not in ANSWERING_COMMANDS:
            # The window passed the rules when it closed, but that may have been before an outage.
            result = RunResult(silence(Guard.STALE))
        elif run.account not in self.settings.accounts:
            result = RunResult(silence(Guard.NO_MODEL))
        elif run.command or run.cue:
            await write(partial(self._record_fixed, run, await self.fixed_turns.prepare(run)))
            return
        else:
            facts = await self.database.read(partial(_read_facts, run, now))
            result = self._with_inbox_steps(run, facts, await self._rule(run, facts, now))
        await write(partial(self.recorder.record, run, result))

    def abandon(self, tx: Tx, run: RunRow, error: str) -> None:
        guard = Guard.COMMAND_FAILED if run.command else Guard.JUDGE_FAILED
        self.recorder.record(run, RunResult(silence_by_error(guard, error)), tx)

    def _record_fixed(self, run: RunRow, rule: Callable[[Tx], RunResult], tx: Tx) -> None:
        if self.recorder.keep_lease(tx, run):
            self.recorder.record(run, rule(tx), tx)

    def _with_inbox_steps(self, run: RunRow, facts: _Facts, result: RunResult) -> RunResult:
        """Adds the steps that bring the window to the owner, if it needs them."""
        steps: list[Callable[[Tx], None]] = []
        if result.needs_owner in ("soon", "now"):
            steps.append(
                partial(self.opener.for_verdict, run, result.needs_owner, result.judgement.verdict)
            )
        own = set(run.messages)
        if urgent := [
            row.id for row in facts.rows if row.id in own and sounds_urgent(row.text or "")
        ]:
            note = partial(self.emergencies.note_verdict, (run.account, run.chat), urgent)
            steps.append(partial(note, has_opinion=result.needs_owner is not None))
        return replace(result, steps=[*result.steps, *steps]) if steps else result

    async def _rule(self, run: RunRow, facts: _Facts, now: datetime) -> RunResult:
        settings, activity, own = facts.chat.settings, facts.activity, set(run.messages)
        rows = building.readable(facts.rows, settings.blocked)
        new = [row for row in rows if row.id in own]
        texts = (row.text or "" for row in new)
        if is_crisis(facts.persona, texts, in_group=any(row.in_group for row in new)):
            return await self._answer_crisis(run, facts, rows)
        if guard := self._guard_against(run, facts, new):
            return RunResult(silence(guard))
        if facts.chat.is_over_budget(day_of(self.settings, run.account, now)):
            tell = partial(
                self.notifier.tell_once_a_day,
                account=run.account,
                title=phrase("judge.verdicts.budget_spent"),
            )
            return RunResult(silence(Guard.BUDGET), steps=[partial(tell, occasion="budget")])

        assert facts.persona is not None, "a persona in use is never deleted"
        talkativeness = facts.persona.talkativeness
        activity = throttle.after_hearing(activity, new, talkativeness, now.timestamp())
        likelihood = await self._likelihood(run, rows, new, activity, talkativeness)
        if guard := throttle.reason_to_skip(activity, new, settings, talkativeness, likelihood):
            return RunResult(
                silence(guard),
                people=people_in(run.chat, new, in_group=True) if likelihood else {},
                activity=throttle.after_skip(activity, new, likelihood),
                likelihood=likelihood,
            )

        carried = building.unanswered(rows, facts.dropped, now - MAX_AGE)
        is_all = len(facts.rows) < len(own) + building.MAX_LINES
        scene = building.frame(rows, own | carried, Budget(settings.context_tokens), is_all=is_all)
        result = await self._weigh(run, facts, facts.persona, scene)
        verdict = result.judgement.verdict
        activity = throttle.after_verdict(activity, new, verdict, talkativeness)
        if (snapshot := result.snapshot) is not None and verdict is Verdict.REPLY:
            result = _with_policy(result, snapshot, was_dropped=bool(carried))
            activity = replace(activity, droppable_run=run.id if result.policy else None)
            result = await self._with_summaries(run, facts, scene, result, snapshot)
        return replace(result, activity=activity, likelihood=likelihood)

    async def _likelihood(
        self,
        run: RunRow,
        rows: list[StoredLine],
        new: list[StoredLine],
        activity: ChatActivity,
        talkativeness: float,
    ) -> Likelihood | None:
        """Returns how likely the owner was to answer a group's window that addresses nobody."""
        if any(row.addressed or not row.in_group for row in new):
            return None
        counts = await self.participation.of((run.account, run.chat), self.clock.now())
        own = set(run.messages)
        context = [row for row in rows if row.id not in own]
        return estimate(new, context, counts, activity, talkativeness)

    async def _answer_crisis(self, run: RunRow, facts: _Facts, rows: list[StoredLine]) -> RunResult:
        """Grants a coach's fixed answer, which costs nothing. Only the mode or a pause stops it."""
        settings = facts.chat.settings
        if guard := guard_against(settings, addressed=True) or facts.chat.pause:
            return RunResult(silence(guard))
        assert facts.persona is not None, "only a coach hears a crisis"
        budget = Budget(settings.context_tokens)
        scene = building.frame(rows, set(run.messages), budget, is_all=False)
        result = await self._weigh(run, facts, facts.persona, scene)
        snapshot = result.snapshot and result.snapshot.model_copy(update={"crisis": True})
        return replace(result, snapshot=snapshot)

    def _guard_against(self, run: RunRow, facts: _Facts, new: list[StoredLine]) -> Guard | None:
        if not new:
            is_revoked = any(row.revoked and row.id in run.messages for row in facts.rows)
            return Guard.REVOKED if is_revoked else Guard.ERASED
        if not has_model(self.settings, run.account):
            return Guard.NO_MODEL
        addressed = any(row.addressed for row in new)
        return guard_against(facts.chat.settings, addressed=addressed) or facts.chat.pause

    async def _weigh(self, run: RunRow, facts: _Facts, persona: Persona, scene: Scene) -> RunResult:
        settings, key = facts.chat.settings, (run.account, run.chat)
        snapshot = Snapshot(
            at=self.clock.now(),
            timezone=self.settings.accounts[run.account].timezone,
            endpoint=self.settings.accounts[run.account].endpoint,
            chat=run.chat,
            chat_name=facts.chat.name,
            about=facts.knowledge.about,
            relations=facts.knowledge.relations,
            settings=settings,
            persona=persona,
            language=settings.language or building.language_of(scene, persona.prompt),
            summary=facts.summary.text,
            is_cut=bool(facts.chat.cut_at or scene.dropped),
            recalled=Recollection(),
            in_owner_chat=key in self.settings.owner_chats(),
            owner_away=facts.chat.is_owner_away(self.clock.now()),
            **scene.fields(),
        )
        people = together(
            people_in(run.chat, (*scene.context, *scene.window), in_group=scene.in_group),
            facts.summary.people,
        )
        opinion, calls = _NO_OPINION, tuple[ModelCall, ...]()
        judgement = reply(phrase("judge.verdicts.addressed"))
        # A message to a coach may be a crisis, so no model gets to pass over it.
        if settings.speak is Speak.JUDGED and (scene.in_group or not persona.routine):
            known = await self.recaller.relationships(key, scene, settings)
            snapshot = snapshot.model_copy(update={"recalled": known})
            answer = await ask_judge(self.judge_model, run.account, snapshot)
            if answer.opinion is None:
                failed = silence_by_error(
                    Guard.JUDGE_FAILED, answer.failure_phrase or answer.failure
                )
                return RunResult(failed, snapshot, people, calls=answer.calls)
            opinion, calls = answer.opinion, answer.calls
            snapshot = opinion.applied_to(snapshot)
            judgement = Judgement(opinion.action, opinion.reason)
        if opinion.action is Verdict.SILENCE:
            return RunResult(
                judgement, snapshot, people, calls=calls, needs_owner=opinion.needs_owner
            )
        if opinion.action is Verdict.REPLY:
            found = await self.recaller.recall(key, scene, settings, opinion.search)
            taught = await self.database.read(partial(read_taught, key, scene.query, settings))
            snapshot = taught.added_to(snapshot.model_copy(update={"recalled": found}))
            people = together(people, building.people_recalled(found), taught.people)
        steps = []
        if opinion.action is Verdict.DECLINE:
            meant = [line.id for line in snapshot.window if line.addressed]
            steps = [
                partial(lines.mark_declined, key=key, messages=meant or [snapshot.window[-1].id])
            ]
        answers = {row.sender for row in scene.window} | (set() if scene.in_group else {run.chat})
        return RunResult(
            judgement,
            snapshot,
            people,
            list(answers),
            calls,
            steps=steps,
            needs_owner=opinion.needs_owner,
        )

    async def _with_summaries(
        self, run: RunRow, facts: _Facts, scene: Scene, result: RunResult, snapshot: Snapshot
    ) -> RunResult:
        """Adds summaries of what no longer fits. Only a turn that speaks pays for them."""
        if scene.dropped:
            result = replace(result, cut_at=min(scene.dropped[-1].seq, scene.window[0].seq - 1))
        dropped = () if scene.is_flood else scene.dropped
        if not (dropped or scene.overflow):
            return result
        # An act of privacy during the judge's call takes the run away, to have it read afresh.
        if not await self.database.write_when_up(partial(self.recorder.keep_lease, run=run)):
            return result
        write = partial(summarise, self.summary_model, run.account, snapshot)
        rolled, digest = await asyncio.gather(
            write(dropped, facts.summary.text), write(scene.overflow)
        )
        sources = together(
            facts.summary.people, people_in(run.chat, dropped, in_group=scene.in_group)
        )
        key, summary = (run.account, run.chat), Summary(rolled.text, sources)
        keep = partial(summary_store.keep, key=key, summary=summary, now=snapshot.at)
        written = {"summary": rolled.text or snapshot.summary, "omitted_summary": digest.text}
        return replace(
            result,
            snapshot=snapshot.model_copy(update=written),
            people=together(result.people, sources),
            calls=result.calls + rolled.calls + digest.calls,
            steps=[*result.steps, keep] if rolled.text else result.steps,
        )


def _read_facts(run: RunRow, now: datetime, tx: Tx) -> _Facts:
    key = (run.account, run.chat)
    chat = chats.state_of(tx, key, now)
    name, activity = chat.settings.persona, activity_store.activity_of(tx, key, chat)
    rows = lines.around(tx, key, run.messages, after=chat.cut_at, context=building.MAX_LINES)
    window = set(run.messages)
    speakers = [row.sender for row in rows if row.id in window and row.text is not None]
    return _Facts(
        chat,
        personas.named(tx, name) if name else None,
        summary_store.summary_of(tx, key) if chat.cut_at else Summary(),
        rows,
        activity,
        window_if_unsent(tx, activity.droppable_run) if activity.droppable_run else (),
        read_knowledge(tx, key, chat, speakers, now),
    )


def _with_policy(result: RunResult, snapshot: Snapshot, *, was_dropped: bool) -> RunResult:
    """Adds what `may_send` does about talk that goes on while the reply is being written."""
    if snapshot.settings.quiet_ms == 0 or snapshot.settings.mode is not Mode.LIVE:
        return result
    if snapshot.in_group:
        addressed = [line for line in snapshot.window if line.addressed]
        return replace(
            result, answering=snapshot.answering or (addressed or snapshot.window)[-1].id
        )
    return result if was_dropped else replace(result, policy=SendPolicy.DROP_IF_MORE_SAID)
