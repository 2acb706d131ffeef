"""The acts of privacy that a restore takes over from the data that it replaces."""

import json
from datetime import UTC, datetime

from pydantic_core import to_json
from sqlalchemy import select

from yanshi_cli.backups.location import DataLocation
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_ingest.tables import messages
from yanshi_judge.chats.store import blocking
from yanshi_judge.tables import chats
from yanshi_runtime.database.tables import journal, tombstones
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import was_carried_out

_ACTS_PER_ROW = 500


def acts_in(location: DataLocation) -> set[WordsWithdrawn]:
    """Returns the acts of privacy in the data that is about to be replaced.

    Every service has every tombstone, so one damaged file loses none.
    """
    acts = {
        act
        for service in STATEFUL_SERVICES
        for act in location.read_stopped(service, _tombstones) or ()
    }
    blocks = location.read_stopped(Service.JUDGE, _blocks)
    if blocks is not None:
        # The settings know which blocks still hold.
        acts = {act for act in acts if act.kind is not Act.BLOCK} | blocks
    return acts | (location.read_stopped(Service.INGEST, _revokes) or set())


def journal_missing(tx: Tx, acts: set[WordsWithdrawn]) -> None:
    """Journals the acts that a backup's database lacks, for its service's next start."""
    missing = sorted((act for act in acts if not was_carried_out(tx, act)), key=lambda act: act.at)
    for start in range(0, len(missing), _ACTS_PER_ROW):
        payload = to_json(missing[start : start + _ACTS_PER_ROW])
        tx.execute(journal.insert(), {"subject": WordsWithdrawn.subject, "payload": payload})


def _tombstones(tx: Tx) -> set[WordsWithdrawn]:
    rows = tx.connection.execute(select(tombstones)).mappings()
    return {WordsWithdrawn.model_validate(dict(row)) for row in rows}


def _blocks(tx: Tx) -> set[WordsWithdrawn]:
    given = select(chats.c.account, chats.c.chat, chats.c.own).where(chats.c.own.is_not(None))
    now = datetime.now(UTC)
    return {
        act
        for account, chat, own in tx.connection.execute(given)
        for act in blocking((account, chat), json.loads(own).get("blocked", ()), now)
    }


def _revokes(tx: Tx) -> set[WordsWithdrawn]:
    """A revoke from before 0.2 left no tombstone, only its notice in the archive."""
    m = messages.c
    notices = select(m.account, m.chat, m.revokes, m.at).where(m.revokes.is_not(None))
    return {
        WordsWithdrawn(kind=Act.REVOKE, account=account, chat=chat, message=message, at=at)
        for account, chat, message, at in tx.connection.execute(notices)
    }
