"""What becomes of a composed reply in its chat's mode."""

from dataclasses import dataclass, replace

from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.outbox.sends import Bubble
from yanshi_responder.replies.composer import Composed


@dataclass(frozen=True)
class TurnEnding:
    """The fields of `TurnFinished` that say how a turn ended."""

    outcome: str = ""
    bubbles: tuple[Bubble, ...] = ()
    held: tuple[Bubble, ...] = ()
    for_owner: bool = False


def ending_of(snapshot: Snapshot, composed: Composed) -> TurnEnding:
    mode = snapshot.settings.mode
    is_live = mode is Mode.LIVE or bool(snapshot.script and snapshot.script.licence)
    # In any other mode the owner is reading the chat, or the draft, themselves.
    ending = TurnEnding(for_owner=composed.for_owner and is_live)
    if not composed.bubbles:
        return replace(ending, outcome=f"no reply: {composed.failure}")
    if is_live:
        return replace(ending, bubbles=composed.bubbles)
    held = composed.bubbles if mode is Mode.APPROVE else ()
    return replace(ending, outcome="drafted", held=held)
