"""What the fake endpoints share: a log of what arrived, and sends that go wrong on demand."""

import asyncio
import itertools
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from yanshi_testkit.fakes.server import GATEWAY_PAGE, Answer, NoResponse, Response, Server

message_ids = itertools.count(7_100_000_000_000_000_001)


class Fault(StrEnum):
    HANG = auto()
    RESET = auto()
    SERVER_ERROR = auto()
    GATEWAY_PAGE = auto()
    REDIRECT = auto()
    BARE_FAILURE = auto()
    NO_MESSAGE_ID = auto()
    CUT_OFF = auto()
    LATE = auto()
    """A true answer, after `late_s`."""
    OFFLINE = auto()
    BAD_TOKEN = auto()
    RATE_LIMITED = auto()
    UNAUTHORIZED = auto()


HTTP_REFUSALS: dict[Fault, Answer] = {
    Fault.RATE_LIMITED: Response(429, {"msg": "Too Many Requests"}),
    Fault.UNAUTHORIZED: Response(401, {"msg": "Unauthorized"}),
}
HTTP_DOUBTS: dict[Fault, Answer] = {
    Fault.HANG: NoResponse.HANG,
    Fault.RESET: NoResponse.RESET,
    Fault.SERVER_ERROR: Response(502, {"msg": "Bad Gateway"}),
    Fault.GATEWAY_PAGE: GATEWAY_PAGE,
    Fault.REDIRECT: Response(307, headers={"location": "/elsewhere"}),
}


@dataclass(frozen=True, slots=True)
class Sent:
    app_id: str
    chat: str
    text: str
    ats: str | None
    at: float
    """Unix time."""
    id: str
    fault: Fault | None
    kind: str = "text"
    details: dict[str, Any] = field(default_factory=dict)
    """What it quotes, or the sticker, image or file."""


class FakeEndpoint(Server):
    refusals: Mapping[Fault, Answer]
    """Answers that prove that nothing went out."""
    doubts: Mapping[Fault, Answer]
    """Answers that prove nothing. The message does go out, so that a retry shows as a repeat."""
    late_s = 1.0

    def __init__(self) -> None:
        super().__init__()
        self.sent: list[Sent] = []
        """What reached a chat, whatever the caller was told."""
        self.refused: list[Sent] = []
        self.problems: list[str] = []
        """Requests that the real service would not have understood."""
        self.calls: list[tuple[str, Any]] = []
        """The name and the body of each call that was not a send."""
        self.files: dict[str, bytes] = {}
        """What can be downloaded."""
        self.on_sent: Callable[[Sent], object] | None = None
        """Called as a message arrives, before the caller has its answer."""
        self._faults: defaultdict[str | None, deque[Fault]] = defaultdict(deque)

    def misbehave(self, fault: Fault | str, times: int = 1, *, chat: str | None = None) -> None:
        """Spoil the next sends, to one chat or to any, after the faults that already wait."""
        self._faults[chat].extend([Fault(fault)] * times)

    def behave(self) -> None:
        self._faults.clear()

    def texts(self, chat: str | None = None) -> list[str]:
        return [sent.text for sent in self.sent if chat in (None, sent.chat)]

    def called(self, name: str) -> list[Any]:
        return [body for call, body in self.calls if call == name]

    def complain(self, problem: str, answer: Answer | None = None) -> Answer:
        self.problems.append(problem)
        return answer or Response(400, {"msg": problem})

    def take(
        self,
        accepted: Callable[[Sent], object],
        chat: str,
        text: str,
        *,
        app_id: str = "",
        ats: str | None = None,
        kind: str = "text",
        **details: Any,
    ) -> Answer | Awaitable[Answer]:
        """Log a send. `accepted` gives the body of a true answer."""
        waiting = self._faults.get(chat) or self._faults[None]
        fault = waiting.popleft() if waiting else None
        id = str(next(message_ids))
        sent = Sent(app_id, chat, text, ats, time.time(), id, fault, kind, details)
        if fault and fault in self.refusals:
            self.refused.append(sent)
            return self.refusals[fault]
        self.sent.append(sent)
        if self.on_sent:
            self.on_sent(sent)
        if fault and fault in self.doubts:
            return self.doubts[fault]
        answer = Response(body=accepted(sent), cut_off=fault is Fault.CUT_OFF)
        return asyncio.sleep(self.late_s, answer) if fault is Fault.LATE else answer
