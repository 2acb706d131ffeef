"""Arranges the twin's runs and drafts between the messages of a conversation. No I/O."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import ClassVar

from yanshi_contracts.ingest.browsing import Conversation
from yanshi_contracts.ingest.messages import Kind, ListedMessage, Origin
from yanshi_contracts.judge.turns import Run
from yanshi_contracts.outbox.sends import Send, SendState

ANSWERED_WITHIN = timedelta(hours=12)
"""A later line of the owner's is new talk, and no answer to what was drafted for."""


@dataclass(frozen=True)
class MessageEntry:
    kind: ClassVar[str] = "message"

    message: ListedMessage
    run: Run | None
    """The run in which the twin said the message."""


@dataclass(frozen=True)
class RunEntry:
    """A run that has nothing in the archive to show, or has bubbles that never got there."""

    kind: ClassVar[str] = "run"

    run: Run
    sends: Sequence[Send]


@dataclass(frozen=True)
class DraftEntry:
    kind: ClassVar[str] = "draft"

    run: Run
    draft: Sequence[str]
    answers: list[ListedMessage] = field(default_factory=list)
    """What the owner really said."""


Entry = MessageEntry | RunEntry | DraftEntry


def arrange_entries(
    conversation: Conversation,
    runs: Sequence[Run],
    sends: Sequence[Send],
    drafts: Mapping[str, Sequence[str]],
) -> list[Entry]:
    """Returns the messages with each run and draft in its place. `runs` are oldest first."""
    by_id = {run.id: run for run in runs}
    said_in = {send.message or send.id: by_id[send.run] for send in sends}
    conversation = conversation.model_copy(update={"items": _in_order(conversation.items, said_in)})
    following = _following(conversation, runs, sends, drafts)
    entries: list[Entry] = []
    unanswered: DraftEntry | None = None
    for place, message in enumerate(conversation.items):
        if unanswered and _answers(message, unanswered):
            # It moves down to where the owner spoke.
            entries = [each for each in entries if each is not unanswered] + [unanswered]
            unanswered.answers.append(message)
        else:
            entries.append(MessageEntry(message, said_in.get(message.id)))
            if message.origin is Origin.TWIN or (unanswered and unanswered.answers):
                unanswered = None
        for entry in following[place]:
            entries.append(entry)
            if isinstance(entry, DraftEntry):
                unanswered = entry
    return entries


def _in_order(messages: Sequence[ListedMessage], said_in: Mapping[str, Run]) -> list[ListedMessage]:
    """Moves each reply ahead of the lines of its second that it did not answer.

    An endpoint dates a line to the whole second, which puts a later line before the reply.
    """
    ordered: list[ListedMessage] = []
    for message in messages:
        place = len(ordered)
        if (run := said_in.get(message.id)) and run.messages:
            second = message.at.replace(microsecond=0)
            while place and _came_after(ordered[place - 1], run, second):
                place -= 1
        ordered.insert(place, message)
    return ordered


def _came_after(line: ListedMessage, run: Run, second: datetime) -> bool:
    return line.at == second and line.origin is Origin.OTHER and line.id not in run.messages


def _answers(message: ListedMessage, drafted: DraftEntry) -> bool:
    is_in_time = message.at - drafted.run.opened_at < ANSWERED_WITHIN
    return message.origin is Origin.OWNER and message.kind != Kind.REVOKE and is_in_time


def _following(
    conversation: Conversation,
    runs: Sequence[Run],
    sends: Sequence[Send],
    drafts: Mapping[str, Sequence[str]],
) -> Mapping[int, list[RunEntry | DraftEntry]]:
    """Returns the entries that stand after each message, by the message's place."""
    lines = conversation.items
    places, times = {line.id: place for place, line in enumerate(lines)}, [m.at for m in lines]
    following: dict[int, list[RunEntry | DraftEntry]] = defaultdict(list)
    for run in runs:
        if run.messages:
            place = places.get(run.messages[-1], -1)
        else:
            place = bisect_right(times, run.opened_at) - 1
            if conversation.has_later and place == len(lines) - 1:
                continue
        own = [send for send in sends if send.run == run.id]
        unsent = [send for send in own if send.state is not SendState.SENT]
        if drafts.get(run.id):
            following[place].append(DraftEntry(run, drafts[run.id]))
        elif unsent or not own:
            following[place].append(RunEntry(run, unsent))
    return following
