"""What the owner has told the twin, as one chat's snapshot has it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.judge.owner.about import Relation, Told
from yanshi_judge.about import audience, relation_store, store
from yanshi_judge.chats.store import Chat, ChatKey
from yanshi_runtime.database.transaction import Tx

_MAX_PEOPLE = 20


@dataclass(frozen=True)
class Knowledge:
    about: tuple[Told, ...]
    relations: tuple[Relation, ...]


def read_knowledge(
    tx: Tx, key: ChatKey, chat: Chat, speakers: Collection[str], now: datetime
) -> Knowledge:
    """Returns the statements for this chat's audience, and who its latest speakers are."""
    account, chat_id = key
    about = tuple(
        Told(text=each.text, until=each.until)
        for each in store.in_force(tx, account, now)
        if audience.hears(each.chats, chat_id, chat.settings.circle)
    )
    people = {chat_id, *list(speakers)[-_MAX_PEOPLE:]}.difference(chat.settings.blocked)
    relations = relation_store.of_people(tx, account, people)
    return Knowledge(about, audience.relations_for(chat_id, relations))
