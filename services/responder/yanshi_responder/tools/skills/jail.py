"""Runs a skill's script under bubblewrap. It sees programs, its own folder, and nothing else."""

import asyncio
import contextlib
import math
import shutil
import sys
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from collections.abc import Sequence
from pathlib import Path

from yanshi_responder.tools.base import ToolOutcomeUnknown, ToolRefused
from yanshi_runtime.processes.launcher import launch
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import clean

INSIDE = "/skill"

_SYSTEM = ("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/etc/alternatives")
_MAX_OUTPUT_BYTES = 2**20
_SCRATCH_BYTES = 16 * 2**20
_MAX_PROCESSES = 64
_AT_ONCE = 4


class ScriptJail:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._works = False
        self._slots = asyncio.Semaphore(_AT_ONCE)

    async def works(self, folder: Path) -> bool:
        """Whether scripts can run here. Many containers forbid namespaces, so it tries one."""
        if not self._works and shutil.which("bwrap"):
            with contextlib.suppress(ToolRefused, ToolOutcomeUnknown, OSError):
                await self._run(folder, ["true"])
                self._works = True
        return self._works

    async def run(self, folder: Path, script: str, arguments: Sequence[str]) -> str:
        path = f"{INSIDE}/{script}"
        interpreters = {".py": [_python(), "-B"], ".sh": ["sh"]}
        async with self._slots:
            return await self._run(
                folder, [*interpreters.get(Path(path).suffix, ()), path, *arguments]
            )

    async def _run(self, folder: Path, command: Sequence[str]) -> str:
        jailed = [*self._bubblewrap_command(folder), *command]
        child = await launch("script", jailed, env={}, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT)
        assert child.process.stdout is not None
        output = b""
        try:
            while chunk := await child.process.stdout.read(2**16):
                output += chunk
                if len(output) > _MAX_OUTPUT_BYTES:
                    raise ToolOutcomeUnknown("responder.tools.skills.flooded")
            status = await child.process.wait()
        finally:
            if child.process.returncode is None:
                # All that it started is in its own namespace, and dies with it.
                child.kill()
                await child.exchange()
        text = clean(output.decode(errors="replace")).strip()
        if status > 128:
            raise ToolOutcomeUnknown("responder.tools.skills.crashed")
        if status:
            raise ToolRefused(
                "responder.tools.skills.script_failed", status=status, output=text[-1000:]
            )
        return text

    def _bubblewrap_command(self, folder: Path) -> list[str]:
        tools, data = self._settings.tools, self._settings.data_dir.resolve()
        python = Path(_python()).parent.parent
        shown = dict.fromkeys((*_SYSTEM, str(python / "bin"), str(python / "lib")))
        mounts = {Path(each): each for each in shown if Path(each).exists()} | {folder: INSIDE}
        if any(data.is_relative_to(each.resolve()) for each in mounts):
            raise ToolRefused("responder.tools.skills.data_is_visible")
        return [
            shutil.which("bwrap") or "bwrap",
            *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
            *("--setenv", "PATH", "/usr/bin:/bin", "--setenv", "LANG", "C.UTF-8"),
            *("--dev", "/dev", "--remount-ro", "/dev"),
            *("--size", str(_SCRATCH_BYTES), "--tmpfs", "/tmp"),
            *(word for at, inside in mounts.items() for word in ("--ro-bind", str(at), inside)),
            *("--remount-ro", "/", "--chdir", INSIDE, "prlimit", "--core=0"),
            f"--as={tools.script_memory_mib * 2**20}",
            f"--cpu={math.ceil(tools.timeout_s)}",
            f"--nproc={_MAX_PROCESSES}",
            "--",
        ]


def _python() -> str:
    """Returns the interpreter behind Yanshi's virtual environment."""
    return str(Path(sys.executable).resolve())
