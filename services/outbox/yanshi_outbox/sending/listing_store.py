"""Sends as the API lists them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, select

from yanshi_contracts.common.base import Page
from yanshi_contracts.common.words import Phrase, verbatim
from yanshi_contracts.judge.likeness.habits import MAX_BUBBLES
from yanshi_contracts.outbox.sends import Send, SendState, send_id
from yanshi_outbox.tables import EvidenceRow, evidence, sends
from yanshi_runtime.database.transaction import Tx


def listed(
    account: str, chat: str | None, runs: Sequence[str] | None, state: SendState | None
) -> Select[*tuple[Any, ...]]:
    """Returns the query for an account's sends, narrowed by each filter that is given."""
    query = select(sends).where(sends.c.account == account)
    if chat:
        query = query.where(sends.c.chat == chat)
    if runs:
        ids = [send_id(run, position) for run in runs for position in range(MAX_BUBBLES)]
        query = query.where(sends.c.id.in_(ids))
    if state:
        query = query.where(sends.c.state == state)
    return query


def with_evidence(tx: Tx, page: Page[Send]) -> Page[Send]:
    unknown = [send.id for send in page.items if send.state is SendState.UNKNOWN]
    notes = defaultdict[str, list[Phrase]](list)
    for row in tx.rows_as(EvidenceRow, select(evidence).where(evidence.c.send.in_(unknown))):
        notes[row.send].append(Phrase(**row.note_phrase) if row.note_phrase else verbatim(row.note))
    return Page(items=[_with_notes(send, notes[send.id]) for send in page.items], next=page.next)


def _with_notes(send: Send, notes: Sequence[Phrase]) -> Send:
    return send.model_copy(
        update={"evidence": tuple(map(str, notes)), "evidence_phrases": tuple(notes)}
    )
