"""The snapshot that live chat would make of a past moment, for a test of a persona."""

from dataclasses import replace
from functools import partial

from yanshi_contracts.judge.trials import PastMoment
from yanshi_contracts.judge.turns import Line, Snapshot
from yanshi_judge.about.knowledge import read_knowledge
from yanshi_judge.chats import store as chats
from yanshi_judge.lessons.choosing import read_taught
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.snapshots import building
from yanshi_judge.snapshots.building import Budget
from yanshi_judge.snapshots.recalling import Recaller
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.settings.root import Settings


async def snapshot_of(
    moment: PastMoment,
    account: str,
    *,
    settings: Settings,
    clock: Clock,
    database: Database,
    recaller: Recaller,
) -> Snapshot:
    """Returns the moment with the chat's present settings, and nothing that was said later."""
    key, now, setup = (account, moment.chat), clock.now(), settings.account(account)
    chat = await database.read(lambda tx: chats.state_of(tx, key, now))
    speakers = [line.sender for line in moment.window]
    known = await database.read(lambda tx: read_knowledge(tx, key, chat, speakers, now))
    lines = (*moment.context, *moment.window)
    rows = [_stored(seq, line, in_group=moment.in_group) for seq, line in enumerate(lines)]
    readable = building.readable(rows, chat.settings.blocked)
    window = {line.id for line in moment.window}
    scene = building.frame(readable, window, Budget(chat.settings.context_tokens), is_all=True)
    scene = replace(scene, in_group=moment.in_group)
    taught = await database.read(
        partial(read_taught, key, scene.query, chat.settings, before=moment.window[0].at)
    )
    return Snapshot(
        at=moment.window[-1].at,
        timezone=setup.timezone,
        endpoint=setup.endpoint,
        chat=moment.chat,
        chat_name=chat.name,
        about=known.about,
        relations=known.relations,
        settings=chat.settings,
        persona=moment.persona,
        language=chat.settings.language or building.language_of(scene, moment.persona.prompt),
        is_cut=True,
        lessons=taught.lessons,
        style_notes=taught.style_notes,
        recalled=await recaller.recall(key, scene, chat.settings, past=moment),
        **scene.fields(),
    )


def _stored(seq: int, line: Line, *, in_group: bool) -> StoredLine:
    return StoredLine(
        seq=seq,
        id=line.id,
        sender=line.sender,
        sender_name=line.sender_name,
        origin=line.origin,
        at=line.at,
        text=line.text,
        addressed=line.addressed,
        in_group=in_group,
        sources=None,
        archived_at=line.at,
        extra=None,
        declined=None,
        revoked=False,
    )
