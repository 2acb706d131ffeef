"""The acts of privacy that a restore takes over from the data that it replaces."""

from pydantic_core import to_json
from sqlalchemy import select

from yanshi_cli.backups.location import DataLocation
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_ingest.restore import revokes_in
from yanshi_judge.restore import blocks_in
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
    blocks = location.read_stopped(Service.JUDGE, blocks_in)
    if blocks is not None:
        # The settings know which blocks still hold.
        acts = {act for act in acts if act.kind is not Act.BLOCK} | blocks
    return acts | (location.read_stopped(Service.INGEST, revokes_in) or set())


def journal_missing(tx: Tx, acts: set[WordsWithdrawn]) -> None:
    """Journals the acts that a backup's database lacks, for its service's next start."""
    missing = sorted((act for act in acts if not was_carried_out(tx, act)), key=lambda act: act.at)
    for start in range(0, len(missing), _ACTS_PER_ROW):
        payload = to_json(missing[start : start + _ACTS_PER_ROW])
        tx.execute(journal.insert(), {"subject": WordsWithdrawn.subject, "payload": payload})


def _tombstones(tx: Tx) -> set[WordsWithdrawn]:
    rows = tx.connection.execute(select(tombstones)).mappings()
    return {WordsWithdrawn.model_validate(dict(row)) for row in rows}
