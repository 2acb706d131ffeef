"""Each way in which an OpenAI-compatible endpoint differs, met at the HTTP boundary."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yanshi_contracts.common.base import Service
from yanshi_contracts.common.model_calls import ModelFailure
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_responder.replies.composer import Composer
from yanshi_runtime.clock import Clock
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.data.samples import granted, line, snapshot
from yanshi_testkit.fakes.server import GATEWAY_PAGE, NoResponse, Response
from yanshi_testkit.models.scripted import ScriptedModel, completion
from yanshi_testkit.running.harness import Alone

AT_ONCE = {"retry-after": "0"}
MESSAGE = {"message": {"content": "在的"}, "finish_reason": "stop"}


def error(status, headers=None, **fields):
    return Response(status, {"error": fields}, headers or {})


def choice(**fields):
    return Response(body={"choices": [fields]})


def stream(*chunks):
    return Response(
        body="".join(f"data: {json.dumps(each)}\n\n" for each in chunks) + "data: [DONE]"
    )


def delta(ending=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": ending}]}


ANSWERS = {
    "reasoning_content": completion("在的", reasoning_content="心里话"),
    "reasoning": completion("在的", reasoning="心里话"),
    "reasoning_details": completion("在的", reasoning_details=[{"text": "心里话"}]),
    "closed think": "<think>心里话</think>在的",
    "unopened think": "心里话</think>在的",
    "thinking": "<thinking>心里话</thinking>在的",
    "parts": completion([{"type": "thinking", "text": "心里话"}, {"type": "text", "text": "在的"}]),
    "wrapped in data": Response(body={"data": {"choices": [MESSAGE]}}),
    "null usage": Response(body={"choices": [MESSAGE], "usage": None}),
    "blank lines first": Response(body="\n\n\n" + json.dumps({"choices": [MESSAGE]})),
    "only streams": stream(
        delta(reasoning_content="心里话"), delta(content="在"), delta("stop", content="的")
    ),
}
FAILURES = {
    ModelFailure.NO_MONEY: {
        "deepseek": error(402, message="Insufficient Balance"),
        "qwen": error(400, code="Arrearage"),
        "kimi": error(429, type="exceeded_current_quota_error"),
        "glm": error(429, code="1113"),
        "glm's plan": error(429, code="1314", message="Your enterprise package has expired."),
        "doubao": error(403, code="AccountOverdueError"),
        "doubao's cap": error(429, code="SetLimitExceeded"),
        "minimax": Response(body={"choices": None, "base_resp": {"status_code": 1008}}),
        "siliconflow": Response(403, {"code": 30001, "message": "Sorry"}),
        "openai": error(429, code="insufficient_quota"),
    },
    ModelFailure.FILTERED: {
        "deepseek": error(400, message="Content Exists Risk"),
        "qwen": error(400, code="data_inspection_failed"),
        "qwen again": error(400, code="DataInspectionFailed"),
        "kimi": error(400, type="content_filter"),
        "glm": error(400, code="1301"),
        "glm in a 200": completion("在的", finish_reason="sensitive"),
        "doubao": error(400, code="SensitiveContentDetected"),
        "minimax": error(422, message="input new_sensitive (1026)"),
        "openrouter": error(403, message="Your input was flagged by moderation"),
        "openai": error(400, code="invalid_prompt"),
        "gemini": choice(finish_reason="content_filter: PROHIBITED_CONTENT"),
    },
    ModelFailure.TOO_LONG: {
        "deepseek": error(400, message="This model's maximum context length is 65536 tokens"),
        "qwen": error(400, message="Range of input length should be [1, 30720]"),
        "kimi": error(400, message="Your request exceeded model token limit"),
        "glm": error(400, code="1261"),
        "glm again": error(
            400, code="1210", message="tokens in request more than max tokens allowed"
        ),
        "doubao": error(400, message="Total tokens of image and text exceed max message tokens."),
        "glm in a 200": completion("", finish_reason="model_context_window_exceeded"),
        "openai": error(400, code="context_length_exceeded"),
        "llama.cpp": error(400, type="exceed_context_size_error"),
        "a proxy": Response(413, "Request Entity Too Large"),
    },
    ModelFailure.BUSY: {
        "glm": error(429, AT_ONCE, code="1302"),
        "kimi": error(429, AT_ONCE, type="engine_overloaded_error"),
        "deepseek": error(503, AT_ONCE),
        "openrouter's 402": error(402, AT_ONCE),
        "error in a 200": error(200, message="Provider returned error"),
        "no choices": Response(body={"choices": []}),
        "only blank lines": Response(body="\n\n\n"),
        "glm's network": completion("在", finish_reason="network_error"),
        "reset": NoResponse.RESET,
    },
    ModelFailure.BAD_SETTINGS: {
        "wrong key": error(401, message="Incorrect API key"),
        "gemini's list": Response(400, [{"error": {"message": "API key not valid"}}]),
        "thinking must be off": error(400, message="enable_thinking must be set to false"),
        "a web page": Response(200, GATEWAY_PAGE.body),
    },
    ModelFailure.NO_ANSWER: {
        "unclosed think": "<think>心里话",
        "cap spent on reasoning": completion(
            "", finish_reason="length", reasoning_content="心里话"
        ),
        "cut off": completion("说到一半", finish_reason="length"),
        "cut-off stream": stream(delta(content="说到一半")),
        "null content": completion(None, reasoning="心里话"),
        "a tool call": completion("我查一下", tool_calls=[{"function": {"arguments": None}}]),
    },
}


def asking(name, **fields):
    chat = snapshot().settings.model_copy(update={"model": name})
    return granted(chat=name, snapshot=snapshot(settings=chat, **fields))


async def finish(responder, *turns):
    """Each turn's ending and its model calls, by its chat."""
    before = len(responder.heard(TurnFinished))
    await responder.publish(*turns)
    ended = (await responder.next(TurnFinished, before + len(turns)))[before:]
    path = "/accounts/main/runs/{}/draft"
    return {t.chat: (t, (await responder.get(path.format(t.run)))["model_calls"]) for t in ended}


@pytest.mark.sqlite_only
async def test_each_shape_of_an_answer_gives_its_words_and_nothing_else(responder, model):
    model.answers |= ANSWERS
    ended = await finish(responder, *map(asking, ANSWERS))

    said = {name: [bubble.text for bubble in turn.bubbles] for name, (turn, _) in ended.items()}
    assert said == {name: ["在的"] for name in ANSWERS}
    assert all(request.body.keys() == {"model", "messages", "tools"} for request in model.requests)
    assert all(turn.usage[0].prompt_tokens > 0 for turn, _ in ended.values())


@pytest.mark.sqlite_only
async def test_each_failure_is_told_apart_and_none_is_said(responder, model):
    cases = {f"{kind} {name}": kind for kind in FAILURES for name in FAILURES[kind]}
    model.answers |= {f"{kind} {k}": v for kind in FAILURES for k, v in FAILURES[kind].items()}
    ended = await finish(responder, *map(asking, cases))

    assert {name: [call["trouble"] for call in calls] for name, (_, calls) in ended.items()} == {
        name: [kind] * (2 if kind is ModelFailure.BUSY else 1) for name, kind in cases.items()
    }
    for name, (turn, _) in ended.items():
        assert turn.bubbles == () and turn.outcome.startswith("no reply: ")
        assert bool(turn.trouble) == (
            cases[name] in (ModelFailure.NO_MONEY, ModelFailure.BAD_SETTINGS)
        )


@pytest.mark.sqlite_only
async def test_an_endless_wait_ends_at_the_deadline(world, model):
    model.answers["reply"] = NoResponse.HANG
    hasty = {"models": {"default": {"timeout_s": 0.2}}}
    async with Alone(Service.RESPONDER, world, hasty) as responder:
        [(turn, _)] = (await finish(responder, granted())).values()

    assert (turn.bubbles, turn.outcome) == ((), "no reply: no answer within 0.2 s")


@pytest.mark.sqlite_only
@pytest.mark.parametrize("kind", [ModelFailure.FILTERED, ModelFailure.TOO_LONG])
async def test_one_refused_message_does_not_silence_a_chat_for_good(responder, model, kind):
    model.answers["reply"] = lambda asked: FAILURES[kind]["qwen"] if "毒" in asked.text else "在的"
    [(turn, calls)] = (await finish(responder, asking("reply", context=[line("毒")]))).values()

    assert turn.bubbles[0].text == "在的" and [call["role"] for call in calls] == [
        "reply",
        "reply",
        "check",
    ]
    assert "已省略" in model.requests[1].text


@pytest.mark.sqlite_only
async def test_a_fallback_answers_with_its_own_key_and_fields_and_costs_are_recorded(world, model):
    usage = {"prompt_tokens": 1000, "completion_tokens": 10}
    counts = [{"prompt_tokens_details": {"cached_tokens": 800}}, {"prompt_cache_hit_tokens": 800}]
    answers = [Response(body={"choices": [MESSAGE], "usage": usage | each}) for each in counts]
    model.answers["reply"] = error(429, {"retry-after": "300"})
    async with ScriptedModel(spare=lambda _: answers.pop()) as other:
        reply = {"extra_body": {"enable_thinking": False}}
        reply["fallback"] = {"base_url": other.base_url, "model": "spare"}
        prices = {"spare": {"input": 2, "cached_input": 0.5, "output": 8}}
        async with Alone(
            Service.RESPONDER, world, {"models": {"reply": reply, "prices": prices}}
        ) as responder:
            ended = await finish(responder, granted(chat="a"), granted(chat="b"))

    for turn, calls in ended.values():
        spent, _check = turn.usage
        assert [call["model"] for call in calls] == ["reply", "spare", "check"]
        assert (turn.bubbles[0].text, spent.cached_tokens) == ("在的", 800)
        assert spent.cost == pytest.approx((200 * 2 + 800 * 0.5 + 10 * 8) / 1e6)
    assert model.requests[0].body["enable_thinking"] is False
    assert "enable_thinking" not in other.requests[0].body
    assert model.api_key not in str(other.requests[0].headers)


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just("内部的话"),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["error", "message", "choices", "data", "usage"]), inner)
    ),
    max_leaves=6,
)
WORDS = st.text(max_size=8)
THOUGHTS = st.sampled_from(
    ["{}<think>内部的话</think>{}", "{}内部的话</think>{}", "{}<think>{}内部的话"]
)
WHATEVER = st.one_of(
    st.builds(Response, st.sampled_from([200, 400, 401, 402, 429, 500]), JUNK, st.just(AT_ONCE)),
    st.builds(
        lambda ending: completion("内部的话", finish_reason=ending),
        st.sampled_from(["length", "error"]),
    ),
    st.builds(lambda text, junk: completion(text, reasoning_content=junk), st.none() | WORDS, JUNK),
    st.builds(str.format, THOUGHTS, WORDS, WORDS),
)


def test_whatever_the_model_returns_no_reasoning_or_error_text_is_sent(monkeypatch):
    monkeypatch.setattr("yanshi_runtime.models.client._RETRY_AFTER_S", 0)
    with asyncio.Runner() as loop:
        model = loop.run(ScriptedModel().__aenter__())
        own = Settings(models={"default": {"base_url": model.base_url, "model": "reply"}})
        client = ModelClient(own, "reply", Clock())

        @settings(max_examples=100)
        @given(WHATEVER)
        def check(answer):
            model.answers["reply"] = answer
            unchecked = snapshot(settings=ChatSettings(check=False))
            composed = loop.run(Composer(own, client, client).compose("main", "", unchecked))
            assert "内部的话" not in str(composed.bubbles) + composed.failure
            assert bool(composed.bubbles) != bool(composed.failure)
            assert not (composed.bubbles and composed.calls[-1].error)

        try:
            check()
        finally:
            loop.run(client.__aexit__())
            loop.run(model.__aexit__())
