"""`yanshi init` and `yanshi doctor` against models that differ in their thinking switch."""

import asyncio
import tomllib

import pytest

from yanshi_cli.doctor import models as doctor
from yanshi_cli.setup import providers
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.models import thinking_models

WAITED_FOR = ("reply", "judge", "summary")
EVERY_ROLE = (*WAITED_FOR, "memory", "review")
DISABLED = {"thinking": {"type": "disabled"}}


async def init(config, model, provider, script):
    model.answers["it"] = script
    await asyncio.to_thread(providers.set_up, config, provider, model.base_url, "it", test=True)
    return tomllib.loads(config.read_text(encoding="utf-8"))["models"]


@pytest.fixture(autouse=True)
def typed_key(monkeypatch):
    monkeypatch.setattr("typer.prompt", lambda *_, **__: "sk-typed")


@pytest.mark.parametrize(
    ("provider", "script", "switch", "roles"),
    [
        ("glm", thinking_models.glm_5_3, {"reasoning_effort": "low"}, WAITED_FOR),
        ("qwen", thinking_models.qwen3_8b, {"enable_thinking": False}, EVERY_ROLE),
        ("other", thinking_models.qwen3_8b, {"enable_thinking": False}, EVERY_ROLE),
        ("minimax", thinking_models.minimax_m3, DISABLED, WAITED_FOR),
        ("openai", thinking_models.gpt_5_6, {"reasoning_effort": "none"}, ("judge", "summary")),
    ],
)
async def test_init_finds_the_switch_for_every_role_and_doctor_agrees(
    tmp_path, model, provider, script, switch, roles
):
    written = await init(tmp_path / "yanshi.toml", model, provider, script)

    switches = {role: table["extra_body"] for role, table in written.items() if role != "default"}
    assert switches == dict.fromkeys(roles, switch)
    assert {each.level for each in await doctor.check(Settings(models=written))} == {"ok"}


async def test_a_second_init_drops_the_first_ones_switches_and_keeps_the_owners_table(
    tmp_path, model, capsys
):
    config = tmp_path / "yanshi.toml"
    config.write_text('[models.review]\nbase_url = "http://own.test"\nmodel = "mine"\n')
    await init(config, model, "qwen", thinking_models.qwen3_8b)
    written = await init(config, model, "other", thinking_models.without_tools)

    assert written.keys() == {"default", "review"} and written["review"]["model"] == "mine"
    assert "It refuses tools" in capsys.readouterr().out


async def test_doctor_names_the_switch_that_works_and_a_model_without_tools(model):
    model.answers |= {"glm": thinking_models.glm_5_3, "plain": thinking_models.without_tools}
    model.answers["qwen"] = thinking_models.qwen3_8b
    models = {
        "default": {"base_url": model.base_url, "model": "glm", "extra_body": DISABLED},
        "reply": {"model": "plain"},
        "review": {"model": "qwen", "extra_body": {}},
    }
    found = {each.subject: each for each in await doctor.check(Settings(models=models))}

    assert {each.level for each in found.values()} == {"FAIL"}
    assert "refuses tools" in found["model for reply"].words
    assert found["model for judge, check, summary"].words.endswith('{reasoning_effort = "low"}')
    assert found["model for memory"].words.endswith("extra_body = {}")
    assert found["model for review"].words.endswith("{enable_thinking = false}")
