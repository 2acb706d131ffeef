"""Downloads in SQL: the queue, and whose each stored file is."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import or_, select, update

from yanshi_contracts.outbox.media import MediaHeard
from yanshi_outbox.tables import DownloadRow, downloads
from yanshi_runtime.database.jobs import Jobs
from yanshi_runtime.database.transaction import Tx

_d = downloads.c
_COPIED = {"account", "chat", "sender", "kind", "archived_at", "describing"}


def enqueue(tx: Tx, events: Sequence[MediaHeard], now: datetime) -> None:
    """Queues downloads. One with an empty handle ends at once, with nothing fetched."""
    rows = [
        event.model_dump(include=_COPIED)
        | {"id": f"{event.account}/{event.chat}/{event.id}", "message": event.id}
        | {"handle": event.handle or None, "due_at": now, "has_slot": False, "erased": False}
        for event in events
    ]
    tx.insert_new(downloads, rows)


def count_queued(tx: Tx, account: str) -> int:
    return tx.count(downloads, _d.due_at.is_not(None), _d.account == account)


def is_kept(tx: Tx, media: str, account: str | None = None) -> bool:
    """Whether a message that is not erased has this file, in one account or in any."""
    of_account = [] if account is None else [_d.account == account]
    return tx.count(downloads, _d.media == media, ~_d.erased, *of_account) > 0


def sizes(tx: Tx, account: str, media: Sequence[str]) -> dict[str, int]:
    known = (_d.media.in_(media), _d.account == account, ~_d.erased, _d.size.is_not(None))
    return {row.media: row.size for row in tx.rows(select(_d.media, _d.size).where(*known))}


def mark_erased(tx: Tx, jobs: Jobs[DownloadRow], account: str, person: str) -> None:
    theirs = update(downloads).where(
        _d.account == account, or_(_d.sender == person, _d.chat == person)
    )
    tx.execute(theirs.values(**jobs.revoked(), handle=None, erased=True))


def erased_media(tx: Tx) -> list[str]:
    query = select(_d.media).where(_d.erased, _d.media.is_not(None)).distinct()
    return [media for (media,) in tx.rows(query)]


def forget_erased(tx: Tx, media: str) -> None:
    tx.execute(update(downloads).where(_d.erased, _d.media == media).values(media=None))
