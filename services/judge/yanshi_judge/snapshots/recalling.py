"""What memory adds to a snapshot."""

from collections.abc import Sequence
from functools import partial

from yanshi_contracts.judge.chats import ChatSettings, Mode
from yanshi_contracts.memory.recall import Example, Recall, Recalled, Recollection
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.snapshots import building
from yanshi_judge.snapshots.building import Budget, Scene
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones, people_behind, together
from yanshi_runtime.errors import Outage
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_runtime.service.context import ServiceContext

_TIMEOUT_S = 1.5
_MAX_PEOPLE = 5


async def relationships(
    context: ServiceContext, key: ChatKey, scene: Scene, settings: ChatSettings
) -> Recollection:
    """How the persona stands with the speakers, which is all of memory that a verdict needs."""
    request = Recall(
        **chats.place(key), query="", k=0, people=_speakers(scene), persona=settings.persona
    )
    return Recollection(relationships=(await _ask(context, request)).relationships)


async def recall(
    context: ServiceContext,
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
    found = (await _ask(context, request)).model_copy(update={"search": search})
    if found.examples:
        usable = await context.database.read(partial(_usable, key[0], found.examples, settings))
        found = found.model_copy(update={"examples": usable})
    if not found.items:
        return found
    items = [
        item for item in found.items if people_behind(item).keys().isdisjoint(settings.blocked)
    ]
    allowed = await context.database.read(partial(fit_for_a_model, key[0], items))
    kept = building.fitting(allowed, Budget(settings.context_tokens).recalled)
    return found.model_copy(update={"items": kept})


async def _ask(context: ServiceContext, request: Recall) -> Recollection:
    try:
        return await context.bus.ask(request, timeout_s=_TIMEOUT_S)
    except Outage:
        return Recollection(partial=True)


def _speakers(scene: Scene) -> tuple[str, ...]:
    latest_first = sorted(scene.shown, key=lambda line: line.addressed)[::-1]
    return tuple(dict.fromkeys(line.sender for line in latest_first))[:_MAX_PEOPLE]


def _usable(
    account: str, examples: Sequence[Example], settings: ChatSettings, tx: Tx
) -> tuple[Example, ...]:
    tombstones, room, kept = (
        Tombstones.load(tx).or_forgotten,
        Budget(settings.context_tokens).examples,
        [],
    )
    for example in examples:
        people = together(*map(people_behind, example.lines))
        cost = estimate_tokens(" ".join(line.text for line in example.lines))
        is_barred = people.keys() & set(settings.blocked) or tombstones.covers_any(account, people)
        if cost <= room and not is_barred:
            kept.append(example)
            room -= cost
    return tuple(kept)


def fit_for_a_model(account: str, items: Sequence[Recalled], tx: Tx) -> list[Recalled]:
    """No model sees a chat that is off, even where its people are the right audience."""
    tombstones = Tombstones.load(tx).or_forgotten
    settings = chats.settings_of(tx, {(account, item.chat) for item in items})
    return [
        item
        for item in items
        if (not item.chat or settings[account, item.chat].mode is not Mode.OFF)
        and people_behind(item).keys().isdisjoint(settings[account, item.chat].blocked)
        and not tombstones.covers_any(account, people_behind(item), chat=item.chat)
    ]
