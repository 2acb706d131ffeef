"""What the model client counts."""

import pytest
from prometheus_client import REGISTRY

from yanshi_runtime.clock import Clock
from yanshi_runtime.model_client import ModelClient
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.model import completion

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
