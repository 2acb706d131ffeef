"""Looks for a pattern in a chat's lessons, and brings the owner a change to accept or refuse."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import partial
from uuid import uuid4

from prometheus_client import Counter

from yanshi_contracts.common.model_calls import usage_of
from yanshi_contracts.common.words import phrase
from yanshi_contracts.judge.likeness.readiness import Studied
from yanshi_contracts.judge.owner.inbox import ItemCause, ItemKind
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.inbox.joining import Matter
from yanshi_judge.inbox.opening import ItemOpener
from yanshi_judge.lessons import store as lessons
from yanshi_judge.lessons.redrafting import Redrafter
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.style_notes import proposals, store
from yanshi_judge.style_notes.proposals import Proposal, Replay
from yanshi_judge.style_notes.reading import Reading, Sources, read_chat
from yanshi_judge.tables import StyleNoteRow
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import hold_off_erasure
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.models.endpoint import Messages
from yanshi_runtime.settings.models import Role
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.counting import from_zero

studies = Counter("yanshi_style_studies", "Studies of a chat's lessons.", ["account", "outcome"])

_OUTCOMES = ("proposed", "no_pattern", "not_upheld", "not_replayed", "failed")
_FIRST_AFTER = timedelta(minutes=10)
_THEN_EVERY = timedelta(hours=1)
_TAUGHT_WITHIN = timedelta(days=30)
_ITEM_WAITS = timedelta(days=14)


@dataclass(frozen=True)
class StyleStudies:
    settings: Settings
    clock: Clock
    database: Database
    opener: ItemOpener
    notifier: OwnerNotifier
    redrafter: Redrafter

    async def run(self) -> None:
        from_zero(studies, self.settings.accounts, _OUTCOMES)
        alarm = Alarm(self.clock)
        await alarm.wait(at_most=_FIRST_AFTER)
        while True:
            await self._study_due_chats()
            await alarm.wait(at_most=_THEN_EVERY)

    async def _study_due_chats(self) -> None:
        """Studies each chat that has enough that is new, while the day's budget lasts."""
        since = self.clock.now() - _TAUGHT_WITHIN
        for key in await self.database.read(lambda tx: store.chats_taught_since(tx, since)):
            try:
                reading = await self.database.read(partial(self._read, key))
                if reading.has_news:
                    await self._study(key, reading)
            except BadInput:
                continue

    async def study(self, key: ChatKey) -> Studied:
        """Studies a chat now. Raises if it has too few lessons, or the day's budget is spent."""
        return await self._study(key, await self.database.read(partial(self._read, key)))

    def _read(self, key: ChatKey, tx: Tx) -> Reading:
        self._require_budget(tx, key)
        if store.has_waiting(tx, key):
            raise BadInput("judge.style_notes.error.waiting")
        return read_chat(tx, key, self.notifier.language(tx, key[0]), self.clock.now())

    def _require_budget(self, tx: Tx, key: ChatKey) -> None:
        budget = self.settings.memory
        if key[0] not in self.settings.accounts or not self.redrafter.may_spend(tx, key):
            raise BadInput("judge.style_notes.error.off")
        local = self.settings.local_time(key[0], self.clock.now())
        spent = store.studies_since(tx, key[0], datetime.combine(local, time(), local.tzinfo))
        if spent >= budget.daily_style_studies or not budget.daily_tokens:
            raise BadInput("judge.style_notes.error.budget")

    def _take_from_budget(self, key: ChatKey, reading: Reading, tx: Tx) -> None:
        tx.lock([f"studies:{key[0]}"])
        self._require_budget(tx, key)
        if store.last_studied_at(tx, key) != reading.last_studied_at:
            raise BadInput("judge.style_notes.error.under_way")
        store.add_study(tx, key, self.clock.now())

    async def _study(self, key: ChatKey, reading: Reading) -> Studied:
        await self.database.write(partial(self._take_from_budget, key, reading))
        try:
            outcome, number = await self._propose(key, reading)
        except Outage:
            outcome, number = "failed", None
        studies.labels(key[0], outcome).inc()
        return Studied(
            item=None if number is None else str(number),
            outcome=phrase(f"judge.style_notes.outcome.{outcome}", number=number or 0),
        )

    async def _propose(self, key: ChatKey, reading: Reading) -> tuple[str, int | None]:
        """Returns how the study ended, and the number of the item that it opened."""
        material = reading.material
        answer = await self._ask("memory", key, proposals.proposal_prompt(material))
        if (proposal := proposals.read_proposal(answer, material)) is None:
            return "no_pattern", None
        review = await self._ask("review", key, proposals.review_prompt(material, proposal))
        if not proposals.is_upheld(review):
            return "not_upheld", None
        replays, sources = await self._replay(key, reading, proposal)
        number = await self.database.write(
            partial(self._open_item, key, reading, proposal, replays, sources)
        )
        return ("not_replayed" if number is None else "proposed"), number

    async def _ask(self, role: Role, key: ChatKey, prompt: Messages) -> str:
        async with ModelClient(self.settings, role, self.clock) as model:
            answer = await model.ask(key[0], prompt)
        await self.redrafter.charge(key, usage_of(answer.calls))
        if answer.text is None:
            raise Outage("judge.style_notes.outcome.failed")
        return answer.text

    async def _replay(
        self, key: ChatKey, reading: Reading, proposal: Proposal
    ) -> tuple[list[Replay], Sources]:
        replays, sources, notes = [], reading.sources, tuple(reading.material.notes)
        for row in reading.held_out:
            if (snapshot := await self.redrafter.snapshot_of(row.run)) is None:
                continue
            old, new = [
                await self.redrafter.draft(
                    key[0], snapshot.model_copy(update={"style_notes": each})
                )
                for each in (notes, proposal.applied_to(notes))
            ]
            if old and new:
                replays.append(Replay(lessons.shown(row), old, new))
                sources = sources.with_snapshot(snapshot)
        return replays, sources

    def _open_item(
        self,
        key: ChatKey,
        reading: Reading,
        proposal: Proposal,
        replays: Sequence[Replay],
        sources: Sources,
        tx: Tx,
    ) -> int | None:
        hold_off_erasure(tx)
        chats.lock_chats(tx, [key])
        if not replays or store.has_waiting(tx, key) or sources.were_withdrawn(tx, key[0]):
            return None
        now = self.clock.now()
        matter = Matter(
            key=key,
            kind=ItemKind.CONFIRMATION,
            cause=ItemCause.STYLE_NOTE,
            heard_at=sources.read_at,
            people=sorted(sources.people),
            detail=proposals.item_detail(reading.material, proposal, replays),
            expires_at=now + _ITEM_WAITS,
            is_quiet=True,
        )
        number = self.opener.add(tx, matter)
        note = StyleNoteRow(
            id=uuid4().hex[:16],
            **chats.place(key),
            text=proposal.text,
            replaces=None if proposal.replaces is None else reading.notes[proposal.replaces].id,
            item=number,
            is_accepted=False,
            people=sorted(sources.people),
            sources=sorted(sources.ids),
            at=sources.read_at,
        )
        store.add(tx, note)
        return number
