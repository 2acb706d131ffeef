"""Reads the models' answers. Nothing in them is believed yet."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError

from yanshi_contracts.common.words import Phrase, phrase, verbatim
from yanshi_contracts.memory.memories import (
    MAX_MANNER_CHARS,
    MAX_MEMORY_CHARS,
    Kind,
    State,
    Subject,
)
from yanshi_memory.proposals.batch import Batch, Claim, RelationshipChange
from yanshi_runtime.models.json_in_text import object_with
from yanshi_runtime.text.incoming import cut

MAX_PROPOSALS = 10
MAX_EVIDENCE = 8
_MAX_READ = 100

_Short = Annotated[str, Field(max_length=MAX_MANNER_CHARS)]


class _Answer(BaseModel):
    model_config = ConfigDict(defer_build=True, str_strip_whitespace=True)


class _Proposal(_Answer):
    about: str
    kind: Kind = Kind.FACT
    text: str = Field(min_length=1, max_length=MAX_MEMORY_CHARS)
    evidence: list[int] = Field(min_length=1, max_length=MAX_EVIDENCE)
    hearsay: bool = False
    replaces: str | None = None
    repeats: str | None = None
    due: datetime | None = None
    status: Literal["open", "kept", "dropped"] = "open"
    closer: int = 0
    calls_them: _Short = ""
    calls_twin: _Short = ""
    mood: _Short = ""


class _Review(_Answer):
    approve: StrictBool
    reason: str = ""


class Review(NamedTuple):
    approve: bool
    reason: Phrase


def read_claims(answer: str, batch: Batch) -> list[Claim] | None:
    """Returns the answer's proposals, or None if it is not of the shape that was asked for."""
    proposals = object_with("memories", answer, repair=False).get("memories")
    if not isinstance(proposals, list):
        return None
    claims = [_claim(each, batch) for each in proposals[:_MAX_READ] if isinstance(each, dict)]
    reason = phrase("memory.proposals.too_many", limit=MAX_PROPOSALS)
    return claims[:MAX_PROPOSALS] + [
        replace(each, reason=reason) for each in claims[MAX_PROPOSALS:]
    ]


def read_review(answer: str) -> Review:
    try:
        review = _Review.model_validate(object_with("approve", answer, repair=False))
    except ValidationError:
        return Review(approve=False, reason=phrase("memory.proposals.unreadable_review"))
    reason = (
        verbatim(cut(review.reason, MAX_MEMORY_CHARS))
        if review.reason
        else phrase("memory.proposals.no_reason")
    )
    return Review(approve=review.approve, reason=reason)


def _subject(proposal: _Proposal) -> Subject:
    """The account has one life, which is the owner's, whatever a model calls it."""
    if proposal.about in ("owner", "twin", "self"):
        return Subject.SELF if proposal.kind is Kind.PROMISE else Subject.OWNER
    return Subject.GROUP if proposal.about == "group" else Subject.PERSON


def _claim(fields: dict[str, Any], batch: Batch) -> Claim:
    try:
        proposal = _Proposal(**{k: v for k, v in fields.items() if v not in (None, "")})
    except ValidationError as error:
        return Claim(
            subject=Subject.GROUP,
            person=None,
            kind=Kind.FACT,
            text=cut(str(fields.get("text", "")), MAX_MEMORY_CHARS),
            evidence=(),
            reason=phrase("memory.proposals.malformed", field=error.errors()[0]["loc"][0]),
        )
    lines, known = dict(enumerate(batch.lines, 1)), {each.id: each for each in batch.known}
    evidence = tuple(lines[number] for number in sorted(lines.keys() & proposal.evidence))
    subject = _subject(proposal)
    person = batch.person(proposal.about)
    due, is_promise = proposal.due, proposal.kind is Kind.PROMISE
    # A model's date is usable only near the present, and only in the chat's own zone.
    due_at = (
        due.replace(tzinfo=due.tzinfo or batch.zone) if due and 2000 < due.year < 2200 else None
    )
    move = RelationshipChange(
        proposal.closer, proposal.calls_them, proposal.calls_twin, proposal.mood
    )
    cites_known_lines = lines.keys() >= set(proposal.evidence)
    first_hand = any(line.sender == person for line in evidence)
    return Claim(
        subject=subject,
        person=person,
        kind=proposal.kind,
        text=" ".join(proposal.text.split()),
        evidence=evidence,
        hearsay=proposal.hearsay or (subject is Subject.PERSON and not first_hand),
        replaces=known.get(proposal.replaces or ""),
        repeats=known.get(proposal.repeats or ""),
        ends_as=State(proposal.status) if is_promise and proposal.status != "open" else None,
        due_at=due_at if is_promise else None,
        move=move if proposal.kind is Kind.RELATIONSHIP else None,
        reason=None if cites_known_lines else phrase("memory.proposals.missing_line"),
    )
