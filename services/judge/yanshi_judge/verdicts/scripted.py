"""Turns that no window of talk opened: commands and queued turns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Script, SendPolicy, Snapshot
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
from yanshi_judge.runs.results import RunResult, reply, silence, silence_by_error, silence_of_turn
from yanshi_judge.snapshots import building
from yanshi_judge.tables import RunRow
from yanshi_judge.verdicts import activity_store, throttle
from yanshi_judge.verdicts.guards import Guard, guard_against
from yanshi_judge.verdicts.throttle import ChatActivity
from yanshi_judge.verdicts.unprompted import TaskTurns, guard_against_model
from yanshi_judge.windows.queued import QueuedTurn
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.owner_chat import accounts_of
from yanshi_runtime.erasure.tombstones import People, together
from yanshi_runtime.errors import Outage
from yanshi_runtime.telemetry.logs import Log

log = Log("yanshi.judge")

Rule = Callable[[Tx], RunResult]


@dataclass(frozen=True)
class FixedTurns:
    """Decides the turns whose words a command, a schedule or the owner has fixed."""

    database: Database
    parts: CommandParts
    registry: Registry
    task_turns: TaskTurns

    async def prepare(self, run: RunRow) -> Rule:
        """Returns the step that decides the run. Call that step only while the lease is held."""
        try:
            return await (self._queued(run) if run.cue else self._commanded(run))
        except CommandFailed as error:
            log.bug("command.failed", error.__cause__ or error, command=run.command)
            failed = RunResult(silence_by_error(Guard.COMMAND_FAILED, str(error)))
            return lambda _: failed

    async def _queued(self, run: RunRow) -> Rule:
        queued = QueuedTurn.model_validate(run.cue)
        rule = await self._rule_for(run, queued)
        return lambda tx: replace(rule(tx), unprompted=queued.unprompted)

    async def _rule_for(self, run: RunRow, queued: QueuedTurn) -> Rule:
        key = (run.account, run.chat)
        if queued.script is not None:
            people = dict.fromkeys(queued.people, run.opened_at)
            script = queued.script
            if queued.speaker:
                script = await self.parts.item_views.with_remarks(script, queued.speaker)
            return partial(self._say, run, script, people, None)
        if queued.task is not None:
            result = await self.task_turns.rule(run, queued, queued.task)
            return lambda _: result
        step: Step = partial(digest.brief, self.parts, key)
        if queued.report in ranking.PERIODS:
            step = await ranking.prepare(self.parts, key, queued.report, asked=False)
        return partial(self._carry_out, run, None, step, queued.cause)

    async def _commanded(self, run: RunRow) -> Rule:
        now, key = self.parts.clock.now(), (run.account, run.chat)
        heard = await self.database.read(partial(_read_line, run, now))
        if heard is None:
            return lambda _: RunResult(silence(Guard.REVOKED))
        row, chat, activity = heard
        command = self.registry.named.get(run.command or "")
        if command is None or command.prepare is None:
            gone = silence_by_error(Guard.COMMAND_FAILED, phrase("judge.verdicts.command_gone"))
            return lambda _: RunResult(gone)
        # A command costs no tokens, but a flood or a bot can repeat one as well as anything else.
        activity = throttle.after_hearing(activity, [row], 0, now.timestamp())
        is_owner = self._is_owner(key, row.origin)
        paused = chat.pause if command.optional and not is_owner else None
        if guard := paused or throttle.reason_to_skip(activity, [row], chat.settings, 0):
            skipped = throttle.after_skip(activity, [row])
            return lambda _: RunResult(silence(guard), activity=skipped)
        activity = throttle.after_round(activity, [row])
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
            return lambda _: RunResult(
                silence_by_error(Guard.COMMAND_FAILED, phrase("judge.verdicts.service_down"))
            )
        cause = phrase("judge.verdicts.command", name=run.command)
        rule = partial(self._carry_out, run, order, step, cause)
        # A notice, such as that someone joined, asks for nothing.
        return lambda tx: replace(
            rule(tx), activity=activity, unprompted=command.kind in throttle.NOTICES
        )

    def _carry_out(
        self, run: RunRow, order: CommandContext | None, step: Step, cause: Phrase, tx: Tx
    ) -> RunResult:
        made = step(tx)
        if made is None:
            return RunResult(silence_of_turn(Guard.NOTHING_TO_SAY, cause))
        people, is_owner = made.people, False
        if order is not None:
            asker = [order.line.sender, *([] if order.in_group else [run.chat])]
            people = together(people, dict.fromkeys(asker, order.heard_at))
            is_owner = self._is_owner(order.key, order.line.origin)
        policy = SendPolicy.OWNER_CHAT if is_owner else None
        if isinstance(made, FixedReply):
            script = Script.because(
                cause, bubbles=(Bubble(text=made.text, buttons=made.buttons),), licence=policy
            )
            return self._say(run, script, people, order, tx)
        chat = chats.state_of(tx, (run.account, run.chat), self.parts.clock.now())
        guard = None if is_owner else chat.pause or guard_against(chat.settings, addressed=True)
        if guard := guard or guard_against_model(
            self.parts.settings, self.parts.clock.now(), run.account, chat
        ):
            return RunResult(silence(guard))
        return _granted(cause, policy, made.snapshot, people)

    def _is_owner(self, key: ChatKey, origin: str) -> bool:
        return origin == Origin.OWNER and bool(accounts_of(self.parts.settings, key))

    def _say(
        self, run: RunRow, script: Script, people: People, order: CommandContext | None, tx: Tx
    ) -> RunResult:
        now = self.parts.clock.now()
        chat = chats.state_of(tx, (run.account, run.chat), now)
        guard = chat.pause or guard_against(chat.settings, addressed=True)
        if guard and script.licence not in (SendPolicy.OWNER_CHAT, SendPolicy.OWNER_WORDS):
            return RunResult(silence(guard))
        snapshot = Snapshot(
            at=now,
            timezone=self.parts.settings.accounts[run.account].timezone,
            endpoint=self.parts.settings.accounts[run.account].endpoint,
            in_group=is_group(tx, self.parts.settings, run.account, run.chat),
            settings=chat.settings,
            persona=None,
            context=(),
            window=(order.line,) if order else (),
            recalled=Recollection(),
            script=script,
        )
        return _granted(script.why, script.licence, snapshot, people)


def _granted(
    cause: Phrase, policy: SendPolicy | None, snapshot: Snapshot, people: People
) -> RunResult:
    return RunResult(reply(cause), snapshot, people, list(people), policy=policy)


def _read_line(
    run: RunRow, now: datetime, tx: Tx
) -> tuple[StoredLine, chats.Chat, ChatActivity] | None:
    """Returns the command's own words, without what calls the twin."""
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
        activity_store.activity_of(tx, key, chat),
    )
