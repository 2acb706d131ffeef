"""Turns whose words come from a rule or from the owner: commands and cues."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

from yanshi_contracts.messages import Origin
from yanshi_contracts.recall import Recollection
from yanshi_contracts.sends import Bubble
from yanshi_contracts.turns import Script, Snapshot, Verdict
from yanshi_judge import chats, lines, personas, rules, snapshots
from yanshi_judge.commands import COMMANDS, Order, Step, bare
from yanshi_judge.drafts import Drafts
from yanshi_judge.floor import Cue
from yanshi_judge.guards import Guard, guard_against
from yanshi_judge.lines import Stored
from yanshi_judge.outcomes import silence
from yanshi_judge.owner import Owner, accounts_of
from yanshi_judge.rules import Pulse
from yanshi_judge.rulings import Ruling
from yanshi_judge.snapshots import People
from yanshi_runtime.database.transaction import Tx, dump_json
from yanshi_runtime.errors import Outage
from yanshi_runtime.jobs import Job
from yanshi_runtime.node import Node


class Scripted:
    def __init__(self, node: Node, owner: Owner, drafts: Drafts) -> None:
        self._node = node
        self._owner = owner
        self._drafts = drafts

    async def prepare(self, run: Job) -> Callable[[Tx], Ruling]:
        """What it returns may change things, so it runs only while the lease is held."""
        if run.cue is not None:
            cue = Cue.model_validate(run.cue)
            return partial(
                self._ruling, run, cue.script, dict.fromkeys(cue.people, run.opened_at), None
            )
        now = self._node.clock.now()
        heard = await self._node.database.read(partial(_read_line, run, now))
        command = COMMANDS[run.command]
        if heard is None or command.prepare is None:
            return lambda _: Ruling(silence(Guard.REVOKED))
        row, chat = heard
        # A command costs no tokens, but a flood or a bot can repeat one as well as anything else.
        pulse = rules.after_hearing(Pulse.parse(chat.pulse), [row], 0, now.timestamp())
        if guard := rules.reason_to_skip(pulse, [row], chat.settings, 0):
            return lambda _: Ruling(silence(guard), state={"pulse": dump_json(pulse)})
        state = {"pulse": dump_json(rules.after_round(pulse, [row]))}
        line = snapshots.as_line(row, len(row.text or ""))
        place = ((run.account, run.chat), line, row.archived_at, bool(row.in_group))
        order = Order(self._node, self._owner, self._drafts, *place, command.matches(line.text))
        try:
            step = await command.prepare(order)
        except Outage:
            return lambda _: Ruling(silence(Guard.COMMAND_FAILED, "a service did not answer"))
        return lambda tx: replace(self._carry_out(run, order, step, tx), state=state)

    def _carry_out(self, run: Job, order: Order, step: Step, tx: Tx) -> Ruling:
        said = step(tx)
        is_owner = order.line.origin is Origin.OWNER and accounts_of(self._node.settings, order.key)
        script = Script(
            cause=f"The command {run.command}.",
            bubbles=(Bubble(text=said.text),),
            licence="owner_chat" if is_owner else None,
        )
        asker = [order.line.sender, *([] if order.in_group else [run.chat])]
        people = snapshots.together(said.people, dict.fromkeys(asker, order.heard_at))
        return self._ruling(run, script, people, order, tx)

    def _ruling(
        self, run: Job, script: Script, people: People, order: Order | None, tx: Tx
    ) -> Ruling:
        now = self._node.clock.now()
        chat = chats.state_of(tx, (run.account, run.chat), now)
        guard = chat.pause or guard_against(chat.settings, addressed=True)
        if guard and script.licence != "owner_chat":
            return Ruling(silence(guard))
        snapshot = Snapshot(
            at=now,
            timezone=self._node.settings.accounts[run.account].timezone,
            in_group=order.in_group if order else False,
            settings=chat.settings,
            persona=None,
            context=(),
            window=(order.line,) if order else (),
            recalled=Recollection(),
            script=script,
        )
        granted = {"verdict": Verdict.REPLY, "reason": script.cause, "guard": None}
        return Ruling(granted | {"terms": script.licence}, snapshot, people, list(people))


def _read_line(run: Job, now: datetime, tx: Tx) -> tuple[Stored, chats.Chat] | None:
    """The command's own words, without what calls the twin."""
    key = (run.account, run.chat)
    row = lines.one(tx, key, run.messages[0])
    if row is None or row.text is None or row.revoked:
        return None
    chat = chats.state_of(tx, key, now)
    persona = personas.named(tx, chat.settings.persona or "")
    text = bare(row.text, persona.aliases if persona else (), to_twin=True)
    return row._replace(text=text, addressed=True, extra=None), chat
