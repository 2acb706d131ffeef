"""What becomes of a composed reply in its chat's mode."""

from dataclasses import dataclass, replace

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.outbox.sends import Bubble
from yanshi_contracts.responder.check import Flaw, NeedsOwner, Stopped
from yanshi_responder.gate.flaws import FormFlaw
from yanshi_responder.replies.composed import Composed, most_urgent


@dataclass(frozen=True)
class TurnEnding:
    """The fields of `TurnFinished` that say how a turn ended."""

    outcome: str = ""
    bubbles: tuple[Bubble, ...] = ()
    held: tuple[Bubble, ...] = ()
    shadowed: tuple[Bubble, ...] = ()
    for_owner: bool = False
    needs_owner: NeedsOwner = "no"
    promises_later: bool = False
    stopped: Stopped | None = None
    checking_ms: int = 0


def ending_of(snapshot: Snapshot, composed: Composed) -> TurnEnding:
    mode = snapshot.settings.mode
    is_live = mode is Mode.LIVE or bool(snapshot.script and snapshot.script.licence)
    # A digest or a first word has no window for the owner to settle.
    needs_owner = composed.needs_owner if snapshot.window else "no"
    if composed.promises_later:
        needs_owner = most_urgent(needs_owner, "soon")
    ending = TurnEnding(
        for_owner=is_live and needs_owner != "no",
        needs_owner=needs_owner,
        promises_later=composed.promises_later,
        stopped=_stopped(snapshot, composed) if composed.is_stopped else None,
        checking_ms=sum(call.took_ms for call in composed.calls if call.role == "check"),
    )
    if not composed.bubbles:
        return replace(ending, outcome=f"no reply: {composed.failure}")
    if is_live:
        return replace(ending, bubbles=composed.bubbles)
    if mode is Mode.APPROVE:
        return replace(ending, outcome="drafted", held=composed.bubbles)
    return replace(ending, outcome="drafted", shadowed=composed.bubbles)


def _stopped(snapshot: Snapshot, composed: Composed) -> Stopped:
    last = composed.attempts[-1]
    flaw = last.check.flaw if last.check else None
    if last.refused and not last.check:
        is_private = last.refused in (FormFlaw.NUMBER.phrase, FormFlaw.SECRET.phrase)
        flaw = Flaw.LEAK if is_private else Flaw.NOT_A_REPLY
    friend_asked = any(
        line.origin is Origin.OTHER and (line.addressed or not snapshot.in_group)
        for line in snapshot.window
    )
    return Stopped(flaw=flaw, friend_asked=friend_asked)
