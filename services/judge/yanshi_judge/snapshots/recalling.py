"""What memory adds to a snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from yanshi_contracts.judge.chats import ChatSettings, Mode
from yanshi_contracts.judge.trials import PastMoment
from yanshi_contracts.memory.recall import Example, Recall, Recalled, Recollection, StyleWanted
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
        *,
        past: PastMoment | None = None,
    ) -> Recollection:
        """Returns what a reply may use. For a `past` moment, that is nothing said since."""
        request = Recall(
            **chats.place(key),
            query=scene.query,
            search=search,
            k=2 * building.RECALLED_ITEMS,
            exclude=(*(row.id for row in scene.context), *(line.id for line in scene.shown)),
            people=_speakers(scene),
            persona=settings.persona,
            before=past.window[0].at if past else None,
            style=_style_wanted(scene, settings, past),
        )
        found = (await self._ask(request)).model_copy(update={"search": search})
        if found.examples or found.usual_examples:
            found = await self.database.read(
                partial(_with_usable_examples, key[0], found, settings)
            )
        if not found.items:
            return found
        items = [
            item for item in found.items if people_behind(item).keys().isdisjoint(settings.blocked)
        ]
        if past:
            # A memory may have been made from later lines.
            items = [item for item in items if item.type == "message"]
        # A test sends the lines of a chat that is off only with the owner's consent.
        fit = partial(fit_for_a_model, key[0], items, even_if_off=key[1] if past else None)
        budget = Budget(settings.context_tokens).recalled
        kept = building.fitting(await self.database.read(fit), budget, scene.query)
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


def _style_wanted(
    scene: Scene, settings: ChatSettings, past: PastMoment | None
) -> StyleWanted | None:
    if not scene.shown:
        return None
    log_starts_at = scene.context[0].at if scene.context else scene.shown[0].at
    return StyleWanted(
        exchanges_before=min(past.examples_before, log_starts_at) if past else log_starts_at,
        in_group=scene.in_group,
        circle=settings.circle,
    )


def _with_usable_examples(
    account: str, found: Recollection, settings: ChatSettings, tx: Tx
) -> Recollection:
    """Returns the recollection with the examples that may be shown and that fit, each once."""
    usable = partial(_usable, account, settings, Tombstones.load(tx).or_forgotten)
    budget = Budget(settings.context_tokens)
    usual = usable(found.usual_examples, budget.usual_examples)
    shown = {line.id for example in usual for line in example.answer}
    alike = [example for example in found.examples if example.answer[0].id not in shown]
    return found.model_copy(
        update={"usual_examples": usual, "examples": usable(alike, budget.examples)}
    )


def _usable(
    account: str,
    settings: ChatSettings,
    tombstones: Tombstones,
    examples: Sequence[Example],
    room: int,
) -> tuple[Example, ...]:
    kept = []
    for example in examples:
        people = together(*map(people_behind, example.lines))
        cost = estimate_tokens(" ".join(line.text for line in example.lines))
        is_barred = people.keys() & set(settings.blocked) or tombstones.covers_any(account, people)
        if cost <= room and not is_barred:
            kept.append(example)
            room -= cost
    return tuple(kept)


def fit_for_a_model(
    account: str, items: Sequence[Recalled], tx: Tx, *, even_if_off: str | None = None
) -> list[Recalled]:
    """Returns the items less those of a chat that is off, or of blocked or erased people."""
    tombstones = Tombstones.load(tx).or_forgotten
    settings = chats.settings_of(tx, {(account, item.chat) for item in items})
    return [
        item
        for item in items
        if (item.chat in ("", even_if_off) or settings[account, item.chat].mode is not Mode.OFF)
        and people_behind(item).keys().isdisjoint(settings[account, item.chat].blocked)
        and not tombstones.covers_any(account, people_behind(item), chat=item.chat)
    ]
