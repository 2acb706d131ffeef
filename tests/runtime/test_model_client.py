"""What the model client sends, reads and counts."""

import asyncio
import gzip

import pytest
from prometheus_client import REGISTRY

from yanshi_contracts.common.model_calls import ModelFailure, trouble_for_the_owner
from yanshi_runtime.clock import Clock
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.fakes.server import Response, Server
from yanshi_testkit.models import thinking_models
from yanshi_testkit.models.scripted import completion

HELLO = [{"role": "user", "content": "在吗"}]


async def test_tokens_and_cost_are_counted_by_account_and_role(model):
    answer = completion("在的")
    answer.body["usage"] = {
        "prompt_tokens": 1000,
        "prompt_cache_hit_tokens": 800,
        "completion_tokens": 10,
    }
    model.answers["reply"] = answer
    models = {
        "default": {"base_url": model.base_url, "model": "reply"},
        "prices": {"reply": {"input": 2, "cached_input": 0.5, "output": 8}},
    }
    timed = REGISTRY.get_sample_value("yanshi_model_call_seconds_count", {"role": "review"}) or 0
    async with ModelClient(Settings(models=models), "review", Clock()) as client:
        await client.ask("counted", HELLO)

    def counted(name, **labels):
        return REGISTRY.get_sample_value(f"yanshi_model_{name}", {"role": "review", **labels})

    kinds = ("input", "cached", "output")
    assert [counted("tokens_total", account="counted", kind=k) for k in kinds] == [200, 800, 10]
    assert counted("cost_total", account="counted") == pytest.approx(880 / 1e6)
    assert counted("call_seconds_count") == timed + 1


def client_of(model, role="reply", **fields):
    table = {"base_url": model.base_url, "model": "reply", **fields}
    return ModelClient(Settings(models={role: table}), role, Clock())


async def call_each_kind(model, **fields):
    async with client_of(model, "speech", **fields) as client:
        return [
            await client.ask("main", HELLO),
            await client.embed("main", ["在吗"]),
            await client.transcribe("main", "voice.wav", b"RIFF"),
        ]


class AnyCall(Server):
    def __init__(self, answer):
        super().__init__()
        self.base_url, self.answer, self.requests = f"{self.url}/v1", answer, []

    def handle(self, request):
        self.requests.append(request)
        return self.answer


@pytest.mark.parametrize("status", [200, 500])
async def test_a_huge_answer_or_error_is_cut_short_for_each_kind_of_call(status):
    huge = gzip.compress(b" " * 9 * 2**20, compresslevel=1)
    async with AnyCall(Response(status, huge, {"content-encoding": "gzip"})) as model:
        answers = await call_each_kind(model)

    assert [answer.error for answer in answers] == ["the answer was over 8 MiB"] * 3


@pytest.mark.parametrize("key", [None, "own-key"])
async def test_calls_go_through_openai_once_and_take_none_of_its_variables(monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "planted")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Other: planted\nAuthorization: planted")
    async with AnyCall(Response(503, {}, {"retry-after": "30"})) as model:
        await call_each_kind(model, api_key=key)

    assert len(model.requests) == 3 and "planted" not in str(model.requests)
    for request in model.requests:
        assert request.headers["user-agent"].startswith("AsyncOpenAI/Python")
        assert request.headers.get("authorization") == (key and f"Bearer {key}")


async def test_speech_and_embeddings_are_counted_like_any_call():
    body = {"text": "你好", "data": [{"embedding": [1]}]}
    body["usage"] = {"input_tokens": 30, "output_tokens": 2, "prompt_tokens": 7}
    async with AnyCall(Response(body=body)) as model, client_of(model, "speech") as client:
        heard = await client.transcribe("spoken", "voice.wav", b"RIFF")
        embedded = await client.embed("spoken", ["你好"])

    labels = {"account": "spoken", "role": "speech", "kind": "input"}
    assert (heard.text, embedded.vectors) == ("你好", [[1.0]])
    assert REGISTRY.get_sample_value("yanshi_model_tokens_total", labels) == 37


async def test_a_key_that_cannot_be_sent_is_a_fault_of_the_settings(model):
    async with client_of(model, api_key="密钥") as client:
        assert (await client.ask("main", HELLO)).trouble is ModelFailure.BAD_SETTINGS


TOOLS = [{"type": "function", "function": {"name": "remind", "parameters": {"type": "object"}}}]
REMIND = [{"role": "user", "content": "remind me"}]


async def test_a_model_that_takes_tools_only_without_reasoning_keeps_its_tools(model):
    model.answers["reply"] = thinking_models.gpt_5_6
    async with client_of(model) as client:
        together = await asyncio.gather(*(client.ask("main", REMIND, tools=TOOLS) for _ in "ab"))
        later = await client.ask("main", REMIND, tools=TOOLS)

    for answer in (*together, later):
        assert answer.proposal["tool_calls"] and trouble_for_the_owner(answer.calls) is None
    assert len(later.calls) == 1


def never_with_tools(asked):
    if asked.body.get("reasoning_effort") == "none":
        return Response(400, {"error": {"message": "reasoning_effort does not support 'none'"}})
    return thinking_models.gpt_5_6(asked)


@pytest.mark.parametrize("script", [thinking_models.without_tools, never_with_tools])
async def test_each_reply_that_lost_its_tools_is_a_trouble_for_the_owner(model, script):
    model.answers["reply"] = script
    async with client_of(model) as client:
        answers = [await client.ask("main", REMIND, tools=TOOLS) for _ in range(2)]

    assert [answer.text for answer in answers] == ["好呀"] * 2
    assert [trouble_for_the_owner(answer.calls) for answer in answers] == [
        ModelFailure.NO_TOOLS
    ] * 2
