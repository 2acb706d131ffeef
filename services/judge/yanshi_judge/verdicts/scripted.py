"""Turns that no window of talk opened: commands and cues."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Literal

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Script, Snapshot, Verdict
from yanshi_contracts.memory.recall import Recollection
from yanshi_contracts.outbox.sends import Bubble
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.commands import (
    CommandContext,
    CommandFailed,
    CommandParts,
    FixedReply,
    Place,
    Step,
    bare,
)
from yanshi_judge.commands.built_in import digest, ranking
from yanshi_judge.commands.registry import Registry
from yanshi_judge.messages import store as lines
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.personas import store as personas
from yanshi_judge.snapshots import building
from yanshi_judge.verdicts import activity_store, throttle, unprompted
from yanshi_judge.verdicts.guards import Guard, guard_against
from yanshi_judge.verdicts.outcomes import silence
from yanshi_judge.verdicts.record import RunResult
from yanshi_judge.verdicts.throttle import ChatActivity
from yanshi_judge.windows.scheduler import QueuedTurn
from yanshi_runtime.database.jobs import Job
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.erasure.owner_chat import accounts_of
from yanshi_runtime.erasure.tombstones import People, together
from yanshi_runtime.errors import Outage
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.telemetry.logs import Log

log = Log("yanshi.judge")

Rule = Callable[[Tx], RunResult]


@dataclass(frozen=True)
class Scripted:
    context: ServiceContext
    parts: CommandParts
    registry: Registry
    judge_model: ModelClient

    async def prepare(self, run: Job) -> Rule:
        """What it returns may change things, so it runs only while the lease is held."""
        try:
            return await (self._cued(run) if run.cue else self._commanded(run))
        except CommandFailed as error:
            log.bug("command.failed", error.__cause__ or error, command=run.command)
            failed = RunResult(silence(Guard.COMMAND_FAILED, str(error)))
            return lambda _: failed

    async def _cued(self, run: Job) -> Rule:
        queued = QueuedTurn.model_validate(run.cue)
        rule = await self._rule_for(run, queued)
        return lambda tx: replace(rule(tx), unprompted=queued.unprompted)

    async def _rule_for(self, run: Job, queued: QueuedTurn) -> Rule:
        key = (run.account, run.chat)
        if queued.script is not None:
            people = dict.fromkeys(queued.people, run.opened_at)
            return partial(self._ruling, run, queued.script, people, None)
        if queued.task is not None:
            ruling = await unprompted.rule(self.context, self.judge_model, run, queued, queued.task)
            return lambda _: ruling
        step: Step = partial(digest.brief, self.parts, key)
        if queued.report in ranking.PERIODS:
            step = await ranking.prepare(self.parts, key, queued.report, asked=False)
        return partial(self._carry_out, run, None, step, queued.cause)

    async def _commanded(self, run: Job) -> Rule:
        now, key = self.context.clock.now(), (run.account, run.chat)
        heard = await self.context.database.read(partial(_read_line, run, now))
        if heard is None:
            return lambda _: RunResult(silence(Guard.REVOKED))
        row, chat, pulse = heard
        command = self.registry.named.get(run.command)
        if command is None or command.prepare is None:
            raise CommandFailed("it is no longer there")
        # A command costs no tokens, but a flood or a bot can repeat one as well as anything else.
        pulse = throttle.after_hearing(pulse, [row], 0, now.timestamp())
        is_owner = self._is_owner(key, row.origin)
        paused = chat.pause if command.optional and not is_owner else None
        if guard := paused or throttle.reason_to_skip(pulse, [row], chat.settings, 0):
            skipped = {"pulse": dump_json(throttle.after_skip(pulse, [row]))}
            return lambda _: RunResult(silence(guard), state=skipped)
        state = {"pulse": dump_json(throttle.after_round(pulse, [row]))}
        line, in_group = building.as_line(row, len(row.text or "")), bool(row.in_group)
        order = CommandContext(
            self.parts,
            key,
            line,
            row.archived_at,
            in_group,
            found=command.matches(line.text),
            helps=self.registry.helps(Place.of(in_group=in_group, from_owner=is_owner)),
        )
        try:
            step = await command.prepare(order)
        except Outage:
            return lambda _: RunResult(silence(Guard.COMMAND_FAILED, "a service did not answer"))
        cause = f"The command {run.command}."
        rule = partial(self._carry_out, run, order, step, cause)
        # A notice, such as that someone joined, asks for nothing.
        return lambda tx: replace(
            rule(tx), state=state, unprompted=command.kind in throttle.NOTICES
        )

    def _carry_out(
        self, run: Job, order: CommandContext | None, step: Step, cause: str, tx: Tx
    ) -> RunResult:
        made = step(tx)
        if made is None:
            return RunResult(silence(Guard.NOTHING_TO_SAY, cause.rstrip(".")))
        people, is_owner = made.people, False
        if order is not None:
            asker = [order.line.sender, *([] if order.in_group else [run.chat])]
            people = together(people, dict.fromkeys(asker, order.heard_at))
            is_owner = self._is_owner(order.key, order.line.origin)
        licence: Literal["owner_chat"] | None = "owner_chat" if is_owner else None
        if isinstance(made, FixedReply):
            script = Script(cause=cause, bubbles=(Bubble(text=made.text),), licence=licence)
            return self._ruling(run, script, people, order, tx)
        chat = chats.state_of(tx, (run.account, run.chat), self.context.clock.now())
        guard = None if is_owner else chat.pause or guard_against(chat.settings, addressed=True)
        if guard := guard or unprompted.guard_against_model(self.context, run.account, chat):
            return RunResult(silence(guard))
        return _granted(cause, licence, made.snapshot, people)

    def _is_owner(self, key: ChatKey, origin: str) -> bool:
        return origin == Origin.OWNER and bool(accounts_of(self.context.settings, key))

    def _ruling(
        self, run: Job, script: Script, people: People, order: CommandContext | None, tx: Tx
    ) -> RunResult:
        now = self.context.clock.now()
        chat = chats.state_of(tx, (run.account, run.chat), now)
        guard = chat.pause or guard_against(chat.settings, addressed=True)
        if guard and script.licence != "owner_chat":
            return RunResult(silence(guard))
        snapshot = Snapshot(
            at=now,
            timezone=self.context.settings.accounts[run.account].timezone,
            endpoint=self.context.settings.accounts[run.account].endpoint,
            in_group=is_group(tx, self.context.settings, run.account, run.chat),
            settings=chat.settings,
            persona=None,
            context=(),
            window=(order.line,) if order else (),
            recalled=Recollection(),
            script=script,
        )
        return _granted(script.cause, script.licence, snapshot, people)


def _granted(cause: str, licence: str | None, snapshot: Snapshot, people: People) -> RunResult:
    values = {"verdict": Verdict.REPLY, "reason": cause, "guard": None, "terms": licence}
    return RunResult(values, snapshot, people, list(people))


def _read_line(
    run: Job, now: datetime, tx: Tx
) -> tuple[StoredLine, chats.Chat, ChatActivity] | None:
    """The command's own words, without what calls the twin."""
    key = (run.account, run.chat)
    row = lines.one(tx, key, run.messages[0])
    if row is None or row.text is None or row.revoked:
        return None
    chat = chats.state_of(tx, key, now)
    persona = personas.named(tx, chat.settings.persona or "")
    text = bare(row.text, persona.aliases if persona else (), to_twin=bool(row.in_group))
    extra = {"joined": row.extra["joined"]} if row.extra and "joined" in row.extra else None
    return (
        row._replace(text=text, addressed=True, extra=extra),
        chat,
        activity_store.pulse_of(tx, key, chat),
    )
