"""Keeps what a round of learning concluded, rejections too."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from yanshi_contracts.common.words import phrase, say
from yanshi_contracts.memory.memories import State
from yanshi_memory.memories import relationship_store
from yanshi_memory.memories import store as memories
from yanshi_memory.memories.wording import LABEL_LANGUAGE
from yanshi_memory.proposals.batch import Batch, BatchLine, Claim
from yanshi_memory.recall.audience import chat_key_of
from yanshi_runtime.database.transaction import Tx


def keep(tx: Tx, batch: Batch, claims: Sequence[Claim], now: datetime) -> None:
    kept: dict[tuple[str | None, str], str] = {}
    moved: set[str] = set()
    for claim in claims:
        row, evidence = _row(batch, claim, now), [line.id for line in claim.evidence]
        same = claim.repeats.id if claim.repeats else kept.get((claim.person, claim.text))
        if claim.approved and same:
            memories.add_evidence(tx, same, evidence, row["people"])
            continue
        id = memories.add(tx, row, evidence)
        if not claim.approved:
            continue
        kept[claim.person, claim.text] = id
        if claim.replaces:
            memories.change(tx, claim.replaces.id, state=State.SUPERSEDED)
        if claim.move and claim.person and batch.persona and claim.person not in moved:
            moved.add(claim.person)
            pair = relationship_store.Pair(batch.account, batch.persona, claim.person)
            if earlier := relationship_store.move(tx, pair, batch.chat, claim.move, id, now):
                memories.change(tx, earlier, state=State.SUPERSEDED)


def _row(batch: Batch, claim: Claim, now: datetime) -> dict[str, Any]:
    # Nobody vouched that a rejected proposal keeps to its evidence.
    lines = claim.evidence if claim.approved else batch.lines
    known = [claim.replaces] if claim.approved else batch.known
    people = {*_people(lines), *(person for each in known if each for person in each.people)}
    speakers = {line.sender: line.sender_name for line in claim.evidence}
    names = [name or phrase("memory.learning.someone") for name in speakers.values()]
    return {
        "room": chat_key_of(batch.account, batch.chat),
        "account": batch.account,
        "chat": batch.chat,
        "in_group": batch.in_group,
        "subject": claim.subject,
        "person": claim.person,
        "kind": claim.kind,
        "text": claim.text,
        "said_by": next(iter(speakers)) if len(speakers) == 1 else "",
        "heard_from": say(LABEL_LANGUAGE, "memory.learning.names", names=names)
        if claim.hearsay
        else None,
        "people": sorted(people | ({claim.person} if claim.person else set())),
        "heard_ms": min(line.heard_ms for line in lines),
        "public": False,
        "state": (claim.ends_as or State.ACTIVE) if claim.approved else State.REJECTED,
        **memories.reason_columns(claim.reason),
        "supersedes": claim.replaces.id if claim.replaces and claim.approved else None,
        "due_at": claim.due_at,
        "at": now,
    }


def _people(lines: Sequence[BatchLine]) -> set[str]:
    return {person for line in lines for person in (line.sender, *(line.sources or ()))}
