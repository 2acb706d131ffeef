"""What the first run may write to the settings file. No provider or endpoint is called."""

import os
import tomllib

import pytest

from yanshi_cli.setup import presets
from yanshi_console.gateway.supervisor import PresetChoice
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.editing.account_presets import account_presets

OWN = """# mine
[accounts.main]
endpoint = "gewe"
base_url = "http://127.0.0.1:1/own"
token = "old"
"""


@pytest.fixture
def config(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("YANSHI_")]:
        monkeypatch.delenv(name)
    (tmp_path / "yanshi.toml").write_text(OWN, encoding="utf-8")
    return tmp_path / "yanshi.toml"


def gewe(account=None, **given):
    given = {"token": "new", "region_id": "330000"} | given
    return PresetChoice(kind="account", name="gewe", given=given, account=account)


async def test_only_a_presets_blanks_are_written_and_its_key_can_be_changed(config):
    await presets.write_preset(config, gewe(base_url="http://127.0.0.1:2", proxy="socks5://x"))
    await presets.write_preset(config, gewe("gewe2", token='q"uote'))

    text = config.read_text(encoding="utf-8")
    filled = {"token": 'q"uote', "region_id": "330000"}
    assert tomllib.loads(text)["accounts"]["gewe2"] == account_presets()["gewe"].table | filled
    assert text.startswith(OWN) and "public_url" not in text


REFUSED = {
    "own_address": gewe("main"),
    "bad_characters": gewe(token="a\n[tools]"),
    "faults": gewe(region_id="1"),
    "no_preset": PresetChoice(kind="model", name="other", given={"model": "m"}),
    "set_by_variable": PresetChoice(kind="model", name="vllm", given={"model": "m"}),
}


@pytest.mark.parametrize(("code", "choice"), REFUSED.items(), ids=REFUSED)
async def test_a_refusal_leaves_the_file_alone(config, monkeypatch, code, choice):
    monkeypatch.setenv("YANSHI_MODELS__DEFAULT__MODEL", "another")
    monkeypatch.setenv("YANSHI_MODELS__DEFAULT__BASE_URL", "http://127.0.0.1:1")
    monkeypatch.delattr(presets, "tried_tables")
    with pytest.raises(SetupError) as refusal:
        await presets.write_preset(config, choice)
    assert refusal.value.phrase.code.endswith(code)
    assert config.read_text(encoding="utf-8") == OWN
