"""Scripts for `ScriptedModel` that take or refuse thinking switches as real models are known to."""

import json

from yanshi_testkit.fakes.server import Response
from yanshi_testkit.models.scripted import DEFAULT_REPLY, Asked, Said, completion, verdict
from yanshi_testkit.models.tooling import calling


def glm_5_3(asked: Asked) -> Said:
    """Always thinks, and refuses to be told not to."""
    effort = asked.body.get("reasoning_effort", "max")
    if asked.body.get("thinking") == {"type": "disabled"} or effort not in ("low", "high", "max"):
        return _refusal("1210", "This model always engages in thinking and cannot be disabled")
    return _answer(asked, thinks=True)


def qwen3_8b(asked: Asked) -> Said:
    if asked.body.get("enable_thinking") is not False:
        words = "parameter.enable_thinking must be set to false for non-streaming calls"
        return _refusal("invalid_parameter_error", words)
    return _answer(asked, thinks=False)


def minimax_m3(asked: Asked) -> Said:
    return _answer(asked, thinks=asked.body.get("thinking") != {"type": "disabled"})


def gpt_5_6(asked: Asked) -> Said:
    """Refuses fields that it does not know, and tools while it reasons."""
    if unknown := asked.body.keys() - {"model", "messages", "tools", "reasoning_effort"}:
        return _refusal("unknown_parameter", f"Unknown parameter: {min(unknown)}")
    thinks = asked.body.get("reasoning_effort") != "none"
    if thinks and "tools" in asked.body:
        words = "Function tools with reasoning_effort are not supported in /v1/chat/completions"
        return _refusal(None, words)
    return _answer(asked, thinks=thinks)


def without_tools(asked: Asked) -> Said:
    """As Ollama serves a model that has none."""
    if "tools" in asked.body:
        return _refusal(None, f"{asked.model} does not support tools")
    return _answer(asked, thinks=False)


def _refusal(code: str | None, message: str) -> Response:
    return Response(400, {"error": {"code": code, "message": message}})


def _answer(asked: Asked, *, thinks: bool) -> Response:
    offered = (tool["function"]["name"] for tool in asked.body.get("tools", ()))
    if wanted := next((name for name in offered if name in asked.messages[-1]["content"]), None):
        answer = calling(wanted)
    elif '"action"' in asked.text:
        answer = completion(json.dumps(verdict("reply")))
    else:
        answer = completion(DEFAULT_REPLY)
    answer.body["choices"][0]["message"]["reasoning_content"] = "先想一想。" if thinks else None
    return answer
