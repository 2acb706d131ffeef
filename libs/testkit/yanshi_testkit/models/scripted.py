"""A scripted, OpenAI-compatible model. It tells roles apart by the `model` name."""

import asyncio
import inspect
import json
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from yanshi_testkit.fakes.server import GATEWAY_PAGE, Answer, NoResponse, Request, Response, Server
from yanshi_testkit.models.strict_tools import refusal_of_tools

DEFAULT_REPLY = "好呀"
BACKGROUND_ROLES = {role: {"model": role} for role in ("memory", "summary")}
"""Settings for `[models]` that keep these roles' calls apart from those for replies."""


@dataclass(frozen=True, slots=True)
class Asked:
    """One request to the model."""

    path: str
    headers: dict[str, str]
    body: dict[str, Any]
    at: float

    @property
    def model(self) -> str:
        return str(self.body["model"])

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.body["messages"])

    @property
    def text(self) -> str:
        """All the words of the prompt."""
        return "\n".join(_words(message.get("content")) for message in self.messages)


Said = str | dict[str, Any] | Answer
"""Text, an object to be said as JSON, or a raw answer such as `Response(402, {...})`."""
Script = Said | Callable[[Asked], Said | Awaitable[Said]]


def completion(content: str | None, *, finish_reason: str = "stop", **fields: object) -> Response:
    """A whole answer. `fields` go into its message: `tool_calls`, `reasoning_content`."""
    message = {"role": "assistant", "content": content, **fields}
    return Response(
        body={
            "id": "chatcmpl-scripted",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
        }
    )


def verdict(action: str, *, attitude: str = "友好", tone: str = "随意") -> dict[str, str]:
    return {"action": action, "attitude": attitude, "tone": tone, "reason": "照剧本"}


def checked(flaw: str = "none", needs_owner: str = "no", **more: object) -> dict[str, object]:
    """An answer of the check."""
    return {"flaw": flaw, "needs_owner": needs_owner, "reason": "", **more}


class Fault(StrEnum):
    HANG = auto()
    RESET = auto()
    SERVER_ERROR = auto()
    RATE_LIMITED = auto()
    ERROR_INSIDE = auto()
    GATEWAY_PAGE = auto()
    CUT_OFF = auto()
    EMPTY = auto()
    ONLY_REASONING = auto()


_ERROR = {"error": {"message": "The server is overloaded.", "type": "server_error"}}
_FAULTS: dict[Fault, Answer] = {
    Fault.HANG: NoResponse.HANG,
    Fault.RESET: NoResponse.RESET,
    Fault.SERVER_ERROR: Response(500, _ERROR),
    Fault.RATE_LIMITED: Response(429, _ERROR),
    Fault.ERROR_INSIDE: Response(200, _ERROR),
    Fault.GATEWAY_PAGE: GATEWAY_PAGE,
    Fault.CUT_OFF: Response(body=completion("This never arrives whole.").body, cut_off=True),
    Fault.EMPTY: completion(""),
    Fault.ONLY_REASONING: completion("<think>The user wants", finish_reason="length"),
}


class ScriptedModel(Server):
    api_key = "model-test-key"

    def __init__(self, **answers: Script) -> None:
        super().__init__()
        self.base_url = f"{self.url}/v1"
        self.requests: list[Asked] = []
        """All but the check's, which follow each draft and would double every count."""
        self.checks: list[Asked] = []
        self.every_request: list[Asked] = []
        """Both of these in order, for a test of what no prompt may hold."""
        self.answers: dict[str, Script] = {}
        self.delay_s = 0.0
        self._faults: deque[Fault] = deque()
        self._released = asyncio.Event()
        self.reset()
        self.answers |= answers

    def reset(self) -> None:
        """Forget the log, scripts, faults, delay and hold, so that tests can share one model."""
        self.clear_log()
        self.answers = {
            "reply": DEFAULT_REPLY,
            "judge": verdict("reply"),
            "check": checked(),
            "memory": {"memories": []},
            "summary": "大家在闲聊。",
        }
        self.delay_s = 0.0
        self.behave()
        self.release()

    def clear_log(self) -> None:
        for log in (self.requests, self.checks, self.every_request):
            log.clear()

    def asked(self, model: str) -> list[Asked]:
        return [request for request in (*self.requests, *self.checks) if request.model == model]

    def hold(self) -> None:
        """Log requests, but answer none until `release`."""
        self._released.clear()

    def release(self) -> None:
        self._released.set()

    def misbehave(self, fault: Fault | str, times: int = 1) -> None:
        self._faults.extend([Fault(fault)] * times)

    def behave(self) -> None:
        self._faults.clear()

    def handle(self, request: Request) -> Answer | Awaitable[Answer]:
        if request.method != "POST":
            return Response(404)
        asked = Asked(request.path, request.headers, request.json(), time.time())
        (self.checks if asked.model == "check" else self.requests).append(asked)
        self.every_request.append(asked)
        if self._faults:
            return _FAULTS[self._faults.popleft()]
        if asked.model not in self.answers:
            return Response(404, {"error": {"message": f"No model is named {asked.model}."}})
        if refusal := refusal_of_tools(asked.body.get("tools", ())):
            return refusal
        return self._answer(asked, self.answers[asked.model])

    async def _answer(self, asked: Asked, script: Script) -> Answer:
        await self._released.wait()
        if self.delay_s:
            await asyncio.sleep(self.delay_s)
        said = script(asked) if callable(script) else script
        if inspect.isawaitable(said):
            said = await said
        if isinstance(said, Answer):
            return said
        return completion(said if isinstance(said, str) else json.dumps(said, ensure_ascii=False))


def _words(content: str | list[dict[str, Any]] | None) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""
