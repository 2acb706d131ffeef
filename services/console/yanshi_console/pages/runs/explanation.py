"""What can be worked out from a run's records, for telling it in order. No I/O."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile, zip_longest
from typing import Any

from yanshi_contracts.common.model_calls import ModelCall, Usage, usage_of
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS, Draft, JudgedRun
from yanshi_contracts.outbox.sends import Send
from yanshi_contracts.responder.check import Attempt

_MAX_COMPARED_CHARS = 2 * MAX_REPLY_CHARS


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: object
    result: str | None
    """What the model was given back. None where the turn ended at this call."""


@dataclass(frozen=True)
class Span:
    """A stretch of the run's time, in seconds from its start."""

    what: str
    """`window`, `send`, or a model's role."""
    start: float
    length: float


@dataclass(frozen=True)
class Explanation:
    run: JudgedRun
    written: Draft
    sends: Sequence[Send]

    @property
    def calls(self) -> tuple[ModelCall, ...]:
        return self.run.model_calls + self.written.model_calls

    @property
    def usage(self) -> tuple[Usage, ...]:
        return usage_of(self.calls)

    @property
    def words(self) -> str:
        """What the twin said, or would have."""
        return "\n".join([send.text for send in self.sends] or self.written.draft)

    @property
    def others(self) -> set[str]:
        """The chats and people that its recall names."""
        if (snapshot := self.run.snapshot) is None:
            return set()
        recalled = snapshot.recalled
        return {each.chat for each in recalled.items} | {r.person for r in recalled.relationships}

    @cached_property
    def tool_uses(self) -> dict[int, list[ToolUse]]:
        """The tools used, by the place of the model call that asked for them."""
        calls = self.written.model_calls
        return {
            place: list(_uses(proposed, calls[place + 1 : place + 2]))
            for place, call in enumerate(calls)
            if (proposed := _proposed(call))
        }

    @property
    def attempts(self) -> tuple[Attempt, ...]:
        return self.written.attempts

    @property
    def changes(self) -> list[tuple[str, str]]:
        """From the model's last words to the draft, as pieces that are `same`, `out` or `in`."""
        if not (self.attempts and self.written.draft):
            return []
        before, after = self.attempts[-1].draft, "\n".join(self.written.draft)
        if len(before) > _MAX_COMPARED_CHARS:
            return [("out", before), ("in", after)]
        pieces = []
        for kind, a, a_end, b, b_end in SequenceMatcher(None, before, after).get_opcodes():
            if kind == "equal":
                pieces.append(("same", before[a:a_end]))
            else:
                pieces += [("out", before[a:a_end]), ("in", after[b:b_end])]
        return [(kind, text) for kind, text in pieces if text]

    @cached_property
    def spans(self) -> list[Span]:
        run = self.run
        stretches = [(c.role, c.at, c.at + timedelta(milliseconds=c.took_ms)) for c in self.calls]
        stretches += [
            ("send", send.started_at, send.settled_at)
            for send in self.sends
            if send.started_at and send.settled_at
        ]
        stretches.sort(key=lambda each: each[1])
        if run.messages and stretches:
            closed_at = run.snapshot.at if run.snapshot else stretches[0][1]
            stretches.insert(0, ("window", run.opened_at, closed_at))
        began = stretches[0][1] if stretches else run.opened_at
        return [Span(what, _between(began, a), _between(a, b)) for what, a, b in stretches]

    @property
    def seconds(self) -> float:
        return max((span.start + span.length for span in self.spans), default=0)


def _between(start: datetime, end: datetime) -> float:
    """Returns the seconds between two times, never below 0: services' clocks may differ."""
    return max(0, (end - start).total_seconds())


def _proposed(call: ModelCall) -> list[dict[str, Any]]:
    """Returns the functions that an answer calls, or none if the answer has another shape."""
    try:
        functions = [each["function"] for each in json.loads(call.answer or "")["tool_calls"]]
        return [{"name": str(f["name"]), "arguments": f["arguments"]} for f in functions]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []


def _uses(proposed: list[dict[str, Any]], following: Sequence[ModelCall]) -> Iterator[ToolUse]:
    prompt = following[0].messages if following else ()
    results = list(takewhile(lambda message: message.get("role") == "tool", reversed(prompt)))
    for function, result in zip_longest(proposed, results[::-1][: len(proposed)]):
        try:
            arguments = json.loads(function["arguments"])
        except (ValueError, TypeError, RecursionError):
            arguments = function["arguments"]
        yield ToolUse(function["name"], arguments, result and str(result["content"]))
