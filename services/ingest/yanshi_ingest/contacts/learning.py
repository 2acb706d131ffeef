"""Keeps the names that an endpoint gives, and tells the judge what its groups are called."""

from collections.abc import Sequence
from dataclasses import dataclass

from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS, Contact, GroupNamed, NamesLearnt
from yanshi_ingest.archive.group_store import Groups
from yanshi_ingest.contacts import store
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal


@dataclass(frozen=True)
class NameLearner:
    groups: Groups
    journal: Journal

    def learn(self, tx: Tx, events: Sequence[NamesLearnt]) -> None:
        store.learn(tx, events)
        for event in events:
            self._announce(tx, event.account, event.chat)

    def name(self, tx: Tx, account: str, contact: Contact) -> None:
        store.name(tx, account, contact)
        self._announce(tx, account, contact)

    def _announce(self, tx: Tx, account: str, contact: Contact) -> None:
        if contact.name and self.groups.has(tx, account, contact.id):
            name = contact.name[:MAX_NAME_CHARS]
            self.journal.emit(tx, [GroupNamed(account=account, chat=contact.id, name=name)])
