"""Puts what the twin made of a conversation in its places between the lines. No I/O."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import ClassVar

from yanshi_contracts.ingest.browsing import Conversation
from yanshi_contracts.ingest.messages import Kind, ListedMessage, Origin
from yanshi_contracts.judge.turns import Run
from yanshi_contracts.outbox.sends import Send, SendState

ANSWERED_WITHIN = timedelta(hours=12)
"""A later line of the owner's is new talk, and no answer to what was drafted for."""


@dataclass(frozen=True)
class Line:
    kind: ClassVar[str] = "line"

    message: ListedMessage
    run: Run | None
    """The one in which the twin said it."""


@dataclass(frozen=True)
class Quiet:
    """A run that has nothing in the archive to show, or has bubbles that never got there."""

    kind: ClassVar[str] = "quiet"

    run: Run
    sends: Sequence[Send]


@dataclass(frozen=True)
class Drafted:
    kind: ClassVar[str] = "drafted"

    run: Run
    draft: Sequence[str]
    answers: list[ListedMessage] = field(default_factory=list)
    """What the owner really said."""


Entry = Line | Quiet | Drafted


def weave(
    conversation: Conversation,
    runs: Sequence[Run],
    sends: Sequence[Send],
    drafts: Mapping[str, Sequence[str]],
) -> list[Entry]:
    """`runs` are oldest first."""
    by_id = {run.id: run for run in runs}
    said_in = {send.message or send.id: by_id[send.run] for send in sends}
    following = _following(conversation, runs, sends, drafts)
    entries: list[Entry] = []
    unanswered: Drafted | None = None
    for place, message in enumerate(conversation.items):
        if unanswered and _answers(message, unanswered):
            # It moves down to where the owner spoke.
            entries = [each for each in entries if each is not unanswered] + [unanswered]
            unanswered.answers.append(message)
        else:
            entries.append(Line(message, said_in.get(message.id)))
            if message.origin is Origin.TWIN or (unanswered and unanswered.answers):
                unanswered = None
        for entry in following[place]:
            entries.append(entry)
            if isinstance(entry, Drafted):
                unanswered = entry
    return entries


def _answers(message: ListedMessage, drafted: Drafted) -> bool:
    is_in_time = message.at - drafted.run.opened_at < ANSWERED_WITHIN
    return message.origin is Origin.OWNER and message.kind != Kind.REVOKE and is_in_time


def _following(
    conversation: Conversation,
    runs: Sequence[Run],
    sends: Sequence[Send],
    drafts: Mapping[str, Sequence[str]],
) -> Mapping[int, list[Quiet | Drafted]]:
    """What stands after the line in each place."""
    lines = conversation.items
    places, times = {line.id: place for place, line in enumerate(lines)}, [m.at for m in lines]
    following: dict[int, list[Quiet | Drafted]] = defaultdict(list)
    for run in runs:
        if run.messages:
            place = places.get(run.messages[-1], -1)
        else:
            place = bisect_right(times, run.opened_at) - 1
            place = -1 if conversation.has_later and place == len(lines) - 1 else place
        own = [send for send in sends if send.run == run.id]
        unsent = [send for send in own if send.state is not SendState.SENT]
        if drafts.get(run.id):
            following[place].append(Drafted(run, drafts[run.id]))
        elif unsent or not own:
            following[place].append(Quiet(run, unsent))
    return following
