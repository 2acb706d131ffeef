"""Turns in which the persona speaks, in words of its own, though no message opened them."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Snapshot, Task
from yanshi_contracts.memory.recall import Recollection
from yanshi_judge.about.knowledge import read_knowledge
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.chats.store import Chat, ChatKey
from yanshi_judge.chats.usage_store import day_of
from yanshi_judge.messages import store as lines
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.personas import store as personas
from yanshi_judge.runs.results import Judgement, RunResult, reply, silence, silence_by_error
from yanshi_judge.snapshots import building, summary_store
from yanshi_judge.snapshots.building import Budget, as_line, people_in
from yanshi_judge.snapshots.recalling import Recaller
from yanshi_judge.snapshots.summary_store import Summary
from yanshi_judge.tables import RunRow
from yanshi_judge.verdicts.guards import Guard, guard_against, has_model
from yanshi_judge.verdicts.model import ask_judge
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import together
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.settings.root import Settings

_LINES_TO_RECALL_BY = 3


def guard_against_model(
    settings: Settings, now: datetime, account: str, chat: Chat
) -> Guard | None:
    if not has_model(settings, account):
        return Guard.NO_MODEL
    is_spent = chat.is_over_budget(day_of(settings, account, now))
    return Guard.BUDGET if is_spent else None


@dataclass(frozen=True)
class TaskTurns:
    database: Database
    settings: Settings
    clock: Clock
    recaller: Recaller
    judge_model: ModelClient

    async def rule(self, run: RunRow, queued: QueuedTurn, task: Task) -> RunResult:
        key, now = (run.account, run.chat), self.clock.now()
        in_group = await self.database.read(lambda tx: is_group(tx, self.settings, *key))
        chat, persona, summary, rows = await self.database.read(partial(_read, key, now))
        settings = chat.settings
        guard = chat.pause or guard_against(settings, addressed=True)
        if guard := guard or guard_against_model(self.settings, now, run.account, chat):
            return RunResult(silence(guard))
        assert persona is not None, "a chat's persona is never deleted"
        if queued.judged and persona.talkativeness == 0:
            return RunResult(silence(Guard.SHARE))

        readable = building.readable(rows, settings.blocked)
        is_all = len(rows) < building.MAX_LINES
        scene = building.frame(readable, (), Budget(settings.context_tokens), is_all=is_all)
        scene = replace(scene, in_group=in_group)
        latest = [as_line(row, 200) for row in scene.context if row.sender][-_LINES_TO_RECALL_BY:]
        recalled = Recollection()
        if latest:
            recalled = await self.recaller.recall(
                key, replace(scene, shown=tuple(latest)), settings
            )
        known = await self.database.read(lambda tx: read_knowledge(tx, key, chat, (), now))
        snapshot = Snapshot(
            at=now,
            chat=run.chat,
            chat_name=chat.name,
            about=known.about,
            relations=known.relations,
            timezone=self.settings.accounts[run.account].timezone,
            endpoint=self.settings.accounts[run.account].endpoint,
            settings=settings.model_copy(update={"tools": ()}) if queued.judged else settings,
            persona=persona,
            language=settings.language or building.language_of(scene, persona.prompt),
            summary=summary.text,
            is_cut=bool(chat.cut_at or scene.dropped or not is_all),
            recalled=recalled,
            task=task,
            **scene.fields(),
        )
        answers = [*queued.people, *([] if in_group else [run.chat])]
        people = together(
            dict.fromkeys(answers, run.opened_at),
            people_in(run.chat, scene.context, in_group=in_group),
            summary.people,
            building.people_recalled(recalled),
        )
        judgement, calls = reply(task.why), tuple[ModelCall, ...]()
        if queued.judged:
            answer = await ask_judge(self.judge_model, run.account, snapshot)
            opinion, calls = answer.opinion, answer.calls
            if opinion is None:
                failed = silence_by_error(
                    Guard.JUDGE_FAILED, answer.failure_phrase or answer.failure
                )
                return RunResult(failed, people=people, calls=calls)
            judgement = Judgement(opinion.action, f"{task.cause} {opinion.reason}")
            snapshot = opinion.applied_to(snapshot)
        return RunResult(judgement, snapshot, people, answers, calls)


def _read(
    key: ChatKey, now: datetime, tx: Tx
) -> tuple[Chat, Persona | None, Summary, list[StoredLine]]:
    chat = chats.state_of(tx, key, now)
    return (
        chat,
        personas.named(tx, chat.settings.persona or ""),
        summary_store.summary_of(tx, key),
        lines.around(tx, key, (), after=chat.cut_at, context=building.MAX_LINES),
    )
