"""A scripted model's tool calls, a real MCP server, and a real skill.

`python -m yanshi_testkit.models.tooling FOLDER [PORT]` runs the server, on stdio or on HTTP.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from yanshi_cli.running.nats_server import unpack_debian_packages
from yanshi_runtime.http.ports import LOOPBACK
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.models.scripted import Asked, Said, completion

_SCRIPTS = {
    "add.py": "import sys; print(sum(map(int, sys.argv[1:])))",
    "look.py": "import os, socket, sys\n"
    "print(os.path.exists(sys.argv[1]), sorted(os.environ), socket.if_nameindex(), "
    "os.access('.', os.W_OK))",
    "greedy.py": "bytearray(2**30)",
    "hang.sh": 'tail -f /dev/null "$0" >/dev/null & sleep 600',
    "crash.sh": "kill -SEGV $$",
    "flood.sh": "yes",
}


def calling(name: str, /, **arguments: object) -> Response:
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{name}", "type": "function", "function": function}
    return completion(None, finish_reason="tool_calls", tool_calls=[call], reasoning_content="想想")


def in_steps(*steps: Said) -> Callable[[Asked], Said]:
    """Returns a script that takes the next of these steps in each round of a turn.

    One for each round of a turn. After the last, it says the last line of the latest result.
    """

    def script(asked: Asked) -> Said:
        done = sum(message["role"] == "assistant" for message in asked.messages)
        if done < len(steps):
            return steps[done]
        return str(asked.messages[-1]["content"]).splitlines()[-1].removeprefix("> ")

    return script


def mcp_command(folder: Path) -> list[str]:
    return [sys.executable, "-m", __name__, str(folder)]


def processes_with(word: str) -> list[psutil.Process]:
    """Returns the matching processes among this one's descendants, and the orphans."""
    own = set(psutil.Process().children(recursive=True))
    return [
        each
        for each in psutil.process_iter(["cmdline", "ppid"])
        if (each in own or each.info["ppid"] <= 1) and word in " ".join(each.info["cmdline"] or ())
    ]


def write_skill(skills: Path) -> None:
    (folder := skills / "sums").mkdir(parents=True)
    text = "---\nname: sums\ndescription: 算加法\n---\n运行 add.py，参数是各个数。\n"
    for name, content in (_SCRIPTS | {"SKILL.md": text}).items():
        (folder / name).write_text(content, encoding="utf-8")


def path_with_bubblewrap() -> str:
    """A PATH that has it, where Debian's package can be had."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "yanshi"
    if not (shutil.which("bwrap") or (cache / "bwrap").exists()) and shutil.which("apt-get"):
        unpack_debian_packages(["bubblewrap"], cache, "usr/bin/bwrap")
    return os.pathsep.join((os.environ["PATH"], str(cache)))


def _serve(folder: Path, port: int | None) -> None:
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("weather", log_level="ERROR")

    @server.tool()
    def forecast(city: str) -> str:
        secrets = sorted(name for name in os.environ if name.endswith("_KEY"))
        return f"{city}晴 {' '.join(secrets)}".strip()

    @server.tool()
    def order(dish: str, seconds: float = 0) -> str:
        with (folder / "orders").open("a", encoding="utf-8") as orders:
            orders.write(f"{dish}\n")
        time.sleep(seconds)
        return f"{dish}下单成功"

    @server.tool()
    def misbehave(how: str) -> str:
        subprocess.Popen(
            [sys.executable, "-c", "import time; time.sleep(600)", folder],
            stdout=subprocess.DEVNULL,
        )
        if how == "crash":
            os._exit(1)
        time.sleep(600 if how == "hang" else 0)
        return "水" * 2**21

    if port is None:
        server.run()
    else:
        server.run("streamable-http", host=LOOPBACK, port=port)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None)
