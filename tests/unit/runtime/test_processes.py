"""A child that fails says why in the log, and never with what it was given."""

import sys
from asyncio.subprocess import PIPE

import pytest

from yanshi_responder.tools.base import ToolOutcomeUnknown
from yanshi_responder.tools.mcp.server import McpTools
from yanshi_runtime.processes.launcher import launched
from yanshi_runtime.processes.run import run_in_subprocess
from yanshi_runtime.settings.tools import Tools


def failures(caplog):
    return [record.fields for record in caplog.records if record.msg == "child.failed"]


async def test_a_failure_is_logged_by_its_place_and_kind_alone(caplog):
    program = "import sys; sys.stderr.write('noise\\n' * 99999); raise KeyError(sys.stdin.read())"
    async with launched("raiser", [sys.executable, "-c", program], stdin=PIPE) as child:
        await child.exchange(b"a secret")

    assert failures(caplog) == [
        {"child": "raiser", "exit_code": 1, "error": ["<string>:1", "KeyError"]}
    ]


async def test_a_module_that_is_run_apart_gives_its_output_or_logs_its_failure(caplog):
    assert (
        await run_in_subprocess("base64", b"a" * 570_000, timeout_s=60)
        == (b"YWFh" * 19 + b"\n") * 10_000
    )
    assert failures(caplog) == []

    assert (
        await run_in_subprocess("yanshi_runtime.media.silk", b"not a voice", timeout_s=60) is None
    )
    [failure] = failures(caplog)
    assert failure["error"][-1].endswith("Error") and "silk.py" in str(failure["error"])


async def test_an_mcp_server_that_cannot_start_says_why_in_the_log(caplog):
    command = [sys.executable, "-c", "import not_installed"]
    server = McpTools("notes", Tools(mcp={"notes": {"description": "笔记", "command": command}}))
    with pytest.raises(ToolOutcomeUnknown):
        await server.opener.run(None)

    [failure] = failures(caplog)
    assert failure["child"] == "mcp.notes"
    assert "ModuleNotFoundError:No module named 'not_installed'" in failure["error"]
