"""What is particular to a channel stays in `libs/channels`, and costs nothing until it is used."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from pydantic import ValidationError

from yanshi_runtime.channels import Endpoint
from yanshi_runtime.settings.root import Settings

ROOT = Path(__file__).parents[2]
ELSEWHERE = ("cli", "services", "libs/contracts", "libs/runtime", "libs/history")
WECHAT_IDS = r"@(?:im\.)?chatroom|@group\b|\bgh_|filehelper|wxid_|\\u2005|\u2005"
NAMES = "|".join(name for name in get_args(Endpoint) if name != "sandbox")
BRANCHES = rf"""endpoint\)? (?:==|!=|in|not in) \(?["']|["'](?:{NAMES})["']"""
REGISTER = ROOT / "libs/runtime/yanshi_runtime/channels.py"


def test_no_other_code_holds_a_wechat_id_or_branches_on_an_endpoints_name():
    files = [
        file
        for folder in ELSEWHERE
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".py", ".html", ".js") and file != REGISTER
    ]
    found = [
        (str(file.relative_to(ROOT)), match)
        for file in files
        for match in re.findall(f"{WECHAT_IDS}|{BRANCHES}", file.read_text(encoding="utf-8"))
    ]
    assert len(files) > 300 and found == []


def test_only_the_readers_of_wechats_exports_import_a_channel():
    history = ROOT / "libs/history/yanshi_history"
    importing = {
        file.parent
        for file in history.rglob("*.py")
        if "yanshi_channels" in file.read_text(encoding="utf-8")
    }
    assert importing == {history / "formats" / "wechat"}


def test_settings_import_no_driver_and_no_record_that_they_do_not_name():
    code = (
        "import sys; from yanshi_runtime.settings.root import Settings;"
        "Settings.model_validate({'accounts': {'main': {'endpoint': 'gewe'}}}); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in loaded if name.startswith("yanshi_channels.")} == {
        "yanshi_channels.gewe",
        "yanshi_channels.wechat",
        "yanshi_channels.wechat.ids",
    }


def test_an_account_takes_the_keys_of_its_own_endpoint_alone():
    def main(**keys):
        return Settings.model_validate({"accounts": {"main": keys}}).accounts["main"]

    assert main(endpoint="GeWe", region_id=330000).region_id == "330000"
    with pytest.raises(ValidationError, match=r"accounts\.main\.region_id"):
        main(endpoint="ilink", region_id="330000")
