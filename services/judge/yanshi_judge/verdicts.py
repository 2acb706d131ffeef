"""The judge's job: freeze a snapshot of a window, reach a verdict, and grant the turn."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from yanshi_contracts.personas import ChatSettings, Mode, Persona, Speak
from yanshi_contracts.recall import Recall, Recalled, Recollection
from yanshi_contracts.turns import Snapshot, TurnGranted, Verdict
from yanshi_judge import chats, lines, snapshots
from yanshi_judge.floor import Floor
from yanshi_judge.guards import Guard, guard_against
from yanshi_judge.opinion import Opinion, judge_prompt, read_opinion
from yanshi_judge.outcomes import OUTCOMES, count_verdict, silence
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import Tombstones
from yanshi_runtime.errors import Outage
from yanshi_runtime.jobs import Job, Jobs
from yanshi_runtime.logs import Log
from yanshi_runtime.model_client import ModelClient
from yanshi_runtime.node import Node

_RECALL_TIMEOUT_S = 1.5
_ADDRESSED = Opinion(action=Verdict.REPLY, reason="The twin was addressed.")

log = Log("yanshi.judge")


@dataclass(frozen=True)
class _Ruling:
    values: dict[str, Any]
    """For the run's row."""
    snapshot: Snapshot | None = None
    people: dict[str, datetime] = field(default_factory=dict)


@dataclass(frozen=True)
class _Facts:
    settings: ChatSettings
    persona: Persona | None
    scene: snapshots.Scene


class Judge:
    def __init__(self, node: Node, jobs: Jobs, floor: Floor, model: ModelClient) -> None:
        self._node = node
        self._jobs = jobs
        self._floor = floor
        self._model = model
        self._can_reply = node.settings.models.resolve("reply") is not None

    async def decide(self, run: Job) -> None:
        facts = await self._node.database.read(partial(_read_facts, run))
        guard = self._guard_against(run, facts)
        ruling = _Ruling(silence(guard)) if guard else await self._weigh(run, facts)
        await self._node.database.write_when_up(partial(self._record, run, ruling))

    def abandon(self, tx: Tx, run: Job, error: str) -> None:
        self._record(run, _Ruling(silence(Guard.JUDGE_FAILED, error)), tx)

    def _guard_against(self, run: Job, facts: _Facts) -> Guard | None:
        """The window passed the rules when it closed, but that may have been before an outage."""
        if self._node.clock.now() > run.expires_at:
            return Guard.STALE
        if not facts.scene.window:
            return Guard.ERASED
        account = self._node.settings.accounts.get(run.account)
        if account is None or not (self._can_reply or account.endpoint == "sandbox"):
            return Guard.NO_MODEL
        addressed = any(line.addressed for line in facts.scene.window)
        return guard_against(facts.settings, addressed=addressed)

    async def _weigh(self, run: Job, facts: _Facts) -> _Ruling:
        scene = facts.scene
        assert facts.persona is not None, "a chat's persona is never deleted"
        snapshot = Snapshot(
            at=self._node.clock.now(),
            timezone=self._node.settings.accounts[run.account].timezone,
            in_group=scene.in_group,
            settings=facts.settings,
            persona=facts.persona,
            context=scene.context,
            window=scene.window,
            omitted=scene.omitted,
            recalled=await self._recall(run, scene),
        )
        people = snapshots.with_recalled(scene.people, snapshot.recalled.items)
        kept: dict[str, Any] = {"people": list(people)}
        opinion = _ADDRESSED
        if facts.settings.speak is Speak.JUDGED:
            answer = await self._model.ask(run.account, judge_prompt(snapshot))
            kept["model_calls"] = answer.calls
            if (given := read_opinion(answer.text or "")) is None:
                why = answer.error or "its answer was not a verdict"
                return _Ruling(kept | silence(Guard.JUDGE_FAILED, why), people=people)
            opinion = given
            snapshot = snapshot.model_copy(
                update={"attitude": opinion.attitude, "tone": opinion.tone}
            )
        kept |= {"verdict": opinion.action, "reason": opinion.reason, "guard": None}
        kept["outcome"] = OUTCOMES[opinion.action]
        if opinion.action is Verdict.SILENCE:
            return _Ruling(kept, people=people)
        return _Ruling(kept | {"snapshot": snapshot, "has_snapshot": True}, snapshot, people)

    async def _recall(self, run: Job, scene: snapshots.Scene) -> Recollection:
        request = Recall(
            account=run.account,
            chat=run.chat,
            query=scene.query,
            k=2 * snapshots.RECALLED_ITEMS,
            exclude=tuple(line.id for line in (*scene.context, *scene.window)),
        )
        try:
            found = await self._node.bus.ask(request, timeout_s=_RECALL_TIMEOUT_S)
        except Outage:
            return Recollection(partial=True)
        if not found.items:
            return found
        allowed = await self._node.database.read(
            partial(_fit_for_a_model, run.account, found.items)
        )
        return found.model_copy(update={"items": snapshots.shortened(allowed)})

    def _record(self, run: Job, ruling: _Ruling, tx: Tx) -> None:
        if Tombstones.load(tx).covers_any(run.account, ruling.people):
            ruling = _Ruling(silence(Guard.ERASED))
        if not self._jobs.release(tx, run, **ruling.values):
            return
        verdict = ruling.values["verdict"]
        count_verdict(tx, run.account, ruling.values)
        tx.after_commit(
            lambda: log.info("run.judged", trace=run.trace, run=run.id, verdict=verdict)
        )
        if verdict is Verdict.REPLY and ruling.snapshot is not None:
            self._node.journal.emit(tx, [_grant(run, ruling.snapshot, ruling.people)])
        else:
            self._floor.advance(tx, [(run.account, run.chat)])


def _read_facts(run: Job, tx: Tx) -> _Facts:
    key = (run.account, run.chat)
    settings = chats.settings_of(tx, [key])[key]
    rows = lines.around(tx, key, run.messages, snapshots.CONTEXT_LINES)
    return _Facts(
        settings,
        chats.persona_named(tx, settings.persona) if settings.persona else None,
        snapshots.frame(run.chat, rows, set(run.messages)),
    )


def _fit_for_a_model(account: str, items: tuple[Recalled, ...], tx: Tx) -> list[Recalled]:
    """No model sees a chat that is off, even where its people are the right audience."""
    tombstones = Tombstones.load(tx)
    settings = chats.settings_of(tx, {(account, item.chat) for item in items})
    return [
        item
        for item in items
        if settings[account, item.chat].mode is not Mode.OFF
        and not tombstones.covers(account, [item.sender], item.at)
    ]


def _grant(run: Job, snapshot: Snapshot, people: dict[str, datetime]) -> TurnGranted:
    spoke = {line.sender for line in snapshot.window}
    return TurnGranted(
        run=run.id,
        account=run.account,
        chat=run.chat,
        trace=run.trace,
        opened_at=run.opened_at,
        expires_at=run.expires_at,
        answers=tuple(sorted(spoke if snapshot.in_group else spoke | {run.chat})),
        snapshot=snapshot,
        people=people,
    )
