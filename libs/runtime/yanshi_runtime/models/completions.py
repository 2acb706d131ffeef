"""Reads what OpenAI-compatible endpoints really answer. HTTP 200 is not yet success."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import from_json

from yanshi_contracts.common.model_calls import ModelFailure
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.errors import BadInput
from yanshi_runtime.models.provider_errors import read_error, trouble_named_in
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_runtime.text.incoming import cut, parse_json

MAX_ANSWER_CHARS = 100_000

_THOUGHT = r"(?:think(?:ing)?|thought|reasoning)"
_THOUGHT_END = re.compile(
    rf"[<◁\[]\s*/\s*(?:\w+:)?{_THOUGHT}\s*[>▷\]]|<\|channel\|>final<\|message\|>", re.IGNORECASE
)
_THOUGHT_START = re.compile(
    rf"[<◁]\s*/?(?:\w+:)?{_THOUGHT}(?![a-z])|(?-i:\[THINK\])|<\|channel\|>", re.IGNORECASE
)
_WHOLE_ENDINGS = {"", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "normal"}
_TOOL_ENDINGS = _WHOLE_ENDINGS | {"tool_calls", "tool_use", "function_call"}
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
_HEARD_PER_WRITTEN = 3
"""A guess at the tokens of sound behind each token of its transcript."""

_EXPLANATIONS = {
    ModelFailure.NO_MONEY: phrase("runtime.models.no_money"),
    ModelFailure.BAD_SETTINGS: phrase("runtime.models.bad_settings"),
    ModelFailure.FILTERED: phrase("runtime.models.filtered"),
    ModelFailure.TOO_LONG: phrase("runtime.models.too_long"),
    ModelFailure.BUSY: phrase("runtime.models.busy"),
    ModelFailure.NO_ANSWER: phrase("runtime.models.cut_off"),
}


@dataclass(frozen=True)
class Completion:
    text: str | None = None
    """Without reasoning. None where there is trouble."""
    answer: str | None = None
    """As it came."""
    trouble: ModelFailure | None = None
    error: Phrase | None = None
    """In our own words: a provider's may quote the chat or the key."""
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    completion_tokens: int | None = None
    retry_after_s: float | None = None
    proposal: dict[str, Any] | None = None
    """A message that calls tools, whole: several providers refuse it back without its reasoning."""
    vectors: Sequence[list[float]] = ()
    has_reasoned: bool = False
    status: int | None = None
    """The HTTP status of a refusal."""
    blames_tools: bool = False
    blames_reasoning: bool = False


def read_failure(status: int, body: bytes, retry_after_s: float | None = None) -> Completion:
    found = read_error(status, body, may_retry=retry_after_s is not None)
    return Completion(
        trouble=found.trouble,
        error=phrase(
            "runtime.models.with_status", cause=_EXPLANATIONS[found.trouble], status=status
        ),
        retry_after_s=retry_after_s,
        status=status,
        blames_tools=found.blames_tools,
        blames_reasoning=found.blames_reasoning,
    )


def read_completion(body: bytes, *, may_call: bool = False) -> Completion:
    if body.lstrip().startswith(b"<"):
        error = phrase("runtime.models.web_page")
        return Completion(trouble=ModelFailure.BAD_SETTINGS, error=error)
    try:
        whole = _joined(body) if body.lstrip().startswith((b"data:", b":")) else parse_json(body)
        if isinstance(whole.get("data"), dict):
            whole = whole["data"]
        if whole.get("error") or not whole.get("choices"):
            return read_failure(200, json.dumps(whole).encode())
        return _read_choice(whole["choices"][0], _usage(whole.get("usage")), may_call)
    except (BadInput, AttributeError, LookupError, TypeError):
        return Completion(trouble=ModelFailure.BUSY, error=phrase("runtime.models.not_completion"))


def read_embeddings(body: bytes, texts: Sequence[str]) -> Completion:
    try:
        whole = from_json(body)
        if not whole.get("data"):
            return read_failure(200, body)
        data = sorted(whole["data"], key=lambda each: each.get("index") or 0)
        vectors = [list(map(float, each["embedding"])) for each in data]
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        vectors = []
    sizes = {len(vector) for vector in vectors} - {0}
    if len(vectors) != len(texts) or len(sizes) != 1 or not math.isfinite(sum(map(sum, vectors))):
        error = phrase("runtime.models.not_vectors")
        return Completion(trouble=ModelFailure.NO_ANSWER, error=error)
    read = _usage(whole.get("usage")).prompt_tokens or sum(map(estimate_tokens, texts))
    return Completion(answer="", vectors=vectors, prompt_tokens=read, completion_tokens=0)


def read_transcript(body: bytes) -> Completion:
    try:
        whole = parse_json(body)
        words = cut(whole["text"].strip(), MAX_ANSWER_CHARS)
    except (BadInput, AttributeError, LookupError, TypeError):
        return Completion(
            trouble=ModelFailure.NO_ANSWER, error=phrase("runtime.models.not_transcript")
        )
    # Many count seconds, or nothing. A budget must hold all the same.
    usage = whole["usage"] if isinstance(whole.get("usage"), dict) else {}
    written = _count(usage.get("output_tokens")) or estimate_tokens(words)
    heard = _count(usage.get("input_tokens")) or _HEARD_PER_WRITTEN * written
    return Completion(words, words, prompt_tokens=heard, completion_tokens=written)


def without_reasoning(answer: str) -> str:
    """What follows the last closing tag, up to any tag that opens and never closes."""
    return _THOUGHT_START.split(_THOUGHT_END.split(answer)[-1])[0].strip()


def _read_choice(choice: dict[str, Any], counted: Completion, may_call: bool) -> Completion:
    message = choice.get("message") or {}
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    answer = cut(content + "", MAX_ANSWER_CHARS)
    has_field = any(str(message.get(field) or "").strip() for field in _REASONING_FIELDS)
    if has_field or _has_thought(answer):
        counted = replace(counted, has_reasoned=True)
    ending = str(choice.get("finish_reason") or "").lower()
    may_call &= all("name" in call.get("function", ()) for call in message.get("tool_calls") or ())
    if message.get("tool_calls") and may_call and ending in _TOOL_ENDINGS:
        calls = [_tool_call(number, call) for number, call in enumerate(message["tool_calls"])]
        proposal = message | {"role": "assistant", "content": answer, "tool_calls": calls}
        if len(written := json.dumps(proposal, ensure_ascii=False)) <= MAX_ANSWER_CHARS:
            return replace(counted, answer=written, proposal=proposal)
        trouble, error = ModelFailure.NO_ANSWER, phrase("runtime.models.endless_calls")
    elif message.get("tool_calls") and not may_call:
        trouble, error = ModelFailure.NO_ANSWER, phrase("runtime.models.unoffered_tool")
    elif ending not in _WHOLE_ENDINGS:
        is_busy = ending in ("error", "network_error", "insufficient_system_resource")
        trouble = trouble_named_in(ending, []) or (
            ModelFailure.BUSY if is_busy else ModelFailure.NO_ANSWER
        )
        error = _EXPLANATIONS[trouble]
    elif len(content) <= MAX_ANSWER_CHARS and (text := without_reasoning(answer)):
        return replace(counted, text=text, answer=answer)
    else:
        trouble, error = ModelFailure.NO_ANSWER, phrase("runtime.models.empty")
    return replace(counted, answer=answer, trouble=trouble, error=error)


def _tool_call(number: int, call: dict[str, Any]) -> dict[str, Any]:
    """Returns a tool call in its usual form. Some providers give no id, or odd arguments."""
    arguments = call["function"].get("arguments") or {}
    function = {
        "name": call["function"]["name"] + "",
        "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
    }
    return call | {
        "id": call.get("id") or f"call{number}",
        "type": "function",
        "function": function,
    }


def _has_thought(answer: str) -> bool:
    """Returns whether the answer holds reasoning. An empty pair of tags holds none."""
    first, *rest = _THOUGHT_END.split(answer, maxsplit=1)
    return bool(rest and _THOUGHT_START.sub("", first).strip("> \n"))


def _usage(usage: Any) -> Completion:
    if not isinstance(usage, dict):
        return Completion()
    details = usage.get("prompt_tokens_details")
    cached = details.get("cached_tokens") if isinstance(details, dict) else None
    written = usage.get("completion_tokens_details")
    return Completion(
        has_reasoned=isinstance(written, dict) and bool(written.get("reasoning_tokens")),
        prompt_tokens=_count(usage.get("prompt_tokens")),
        cached_tokens=_count(cached or usage.get("prompt_cache_hit_tokens")),
        completion_tokens=_count(usage.get("completion_tokens")),
    )


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 10**8 else None


def _joined(body: bytes) -> dict[str, Any]:
    """A streamed answer as one, for the models that only stream."""
    deltas, ending, usage = [], "cut off", None
    for line in body.splitlines():
        if line.startswith(b"data:") and line[5:].strip() != b"[DONE]":
            chunk = parse_json(line[5:])
            if chunk.get("error"):
                return dict(chunk)
            choice = (chunk.get("choices") or [{}])[0]
            deltas.append(choice.get("delta") or {})
            ending = choice.get("finish_reason") or ending
            usage = chunk.get("usage") or choice.get("usage") or usage
    message: dict[str, Any] = {
        field: "".join(delta.get(field) or "" for delta in deltas)
        for field in ("content", "reasoning_content")
    }
    message["tool_calls"] = _joined_calls([c for d in deltas for c in d.get("tool_calls") or ()])
    return {"choices": [{"message": message, "finish_reason": ending}], "usage": usage}


def _joined_calls(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Joins the streamed pieces of tool calls.

    A piece with a name starts a call. Not every provider numbers them.
    """
    calls: list[dict[str, Any]] = []
    for piece in pieces:
        function = piece.get("function") or {}
        if function.get("name"):
            calls.append(piece | {"function": {"name": function["name"], "arguments": ""}})
        calls[-1]["function"]["arguments"] += function.get("arguments") or ""
    return calls
