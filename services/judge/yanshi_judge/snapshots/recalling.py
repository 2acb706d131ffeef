"""What memory adds to a snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from yanshi_contracts.judge.chats import ChatSettings, Mode
from yanshi_contracts.memory.recall import Example, Recall, Recalled, Recollection
from yanshi_contracts.responder.tools import LookUp
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.snapshots import building
from yanshi_judge.snapshots.building import Budget, Scene
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones, people_behind, together
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.models.tokens import estimate_tokens

_TIMEOUT_S = 1.5
_MAX_PEOPLE = 5
_CANDIDATES = 40


@dataclass(frozen=True)
class Recaller:
    bus: Bus
    database: Database

    async def relationships(
        self, key: ChatKey, scene: Scene, settings: ChatSettings
    ) -> Recollection:
        """Returns how the persona stands with the speakers, which is all that a verdict needs."""
        request = Recall(
            **chats.place(key), query="", k=0, people=_speakers(scene), persona=settings.persona
        )
        return Recollection(relationships=(await self._ask(request)).relationships)

    async def recall(
        self,
        key: ChatKey,
        scene: Scene,
        settings: ChatSettings,
        search: tuple[str, ...] = (),
    ) -> Recollection:
        request = Recall(
            **chats.place(key),
            query=scene.query,
            search=search,
            k=2 * building.RECALLED_ITEMS,
            exclude=(*(row.id for row in scene.context), *(line.id for line in scene.shown)),
            people=_speakers(scene),
            persona=settings.persona,
        )
        found = (await self._ask(request)).model_copy(update={"search": search})
        if found.examples:
            usable = await self.database.read(partial(_usable, key[0], found.examples, settings))
            found = found.model_copy(update={"examples": usable})
        if not found.items:
            return found
        items = [
            item for item in found.items if people_behind(item).keys().isdisjoint(settings.blocked)
        ]
        allowed = await self.database.read(partial(fit_for_a_model, key[0], items))
        kept = building.fitting(allowed, Budget(settings.context_tokens).recalled)
        return found.model_copy(update={"items": kept})

    async def look_up(self, asked: LookUp) -> Recollection:
        """Returns a chat's recall for a tool, less what no model may see."""
        found = await self.bus.ask(Recall(**vars(asked), k=_CANDIDATES), timeout_s=5)
        key = (asked.account, asked.chat)

        def allowed(tx: Tx) -> Recollection:
            blocked = chats.settings_of(tx, [key])[key].blocked
            items = [item for item in found.items if people_behind(item).keys().isdisjoint(blocked)]
            fit = fit_for_a_model(asked.account, items, tx)
            return Recollection(items=tuple(fit), partial=found.partial)

        return await self.database.read(allowed)

    async def _ask(self, request: Recall) -> Recollection:
        try:
            return await self.bus.ask(request, timeout_s=_TIMEOUT_S)
        except Outage:
            return Recollection(partial=True)


def _speakers(scene: Scene) -> tuple[str, ...]:
    latest_first = sorted(scene.shown, key=lambda line: line.addressed)[::-1]
    return tuple(dict.fromkeys(line.sender for line in latest_first))[:_MAX_PEOPLE]


def _usable(
    account: str, examples: Sequence[Example], settings: ChatSettings, tx: Tx
) -> tuple[Example, ...]:
    tombstones = Tombstones.load(tx).or_forgotten
    room = Budget(settings.context_tokens).examples
    kept = []
    for example in examples:
        people = together(*map(people_behind, example.lines))
        cost = estimate_tokens(" ".join(line.text for line in example.lines))
        is_barred = people.keys() & set(settings.blocked) or tombstones.covers_any(account, people)
        if cost <= room and not is_barred:
            kept.append(example)
            room -= cost
    return tuple(kept)


def fit_for_a_model(account: str, items: Sequence[Recalled], tx: Tx) -> list[Recalled]:
    """Returns the items less those of a chat that is off, or of blocked or erased people."""
    tombstones = Tombstones.load(tx).or_forgotten
    settings = chats.settings_of(tx, {(account, item.chat) for item in items})
    return [
        item
        for item in items
        if (not item.chat or settings[account, item.chat].mode is not Mode.OFF)
        and people_behind(item).keys().isdisjoint(settings[account, item.chat].blocked)
        and not tombstones.covers_any(account, people_behind(item), chat=item.chat)
    ]
