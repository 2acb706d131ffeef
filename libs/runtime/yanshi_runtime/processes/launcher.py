"""Starts every child process, and logs why one failed."""

import asyncio
import contextlib
import re
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Sequence
from typing import Any

from yanshi_runtime.service.tasks import detach
from yanshi_runtime.telemetry.logs import Log

_KEPT_BYTES = 16 * 1024
_KEPT_PARTS = 12
_HARMLESS = re.compile(
    r'^[ |]*File "(?P<file>[^"]{1,300})", line (?P<line>\d+)'
    r"|^[ |]*(?P<kind>[\w.]{0,80}(?:Error|Exception|Interrupt))\b"
    r"(?:: (?P<cause>\[Errno \d+\] [A-Za-z /]{1,60}|No module named '[\w.]{1,80}'))?"
    r"|panicked at (?P<place>[\w./-]{1,300}:\d+)"
)

log = Log("yanshi.processes")


def python_module(module: str, *arguments: str) -> list[str]:
    """Return the command that runs a module with this interpreter."""
    return [sys.executable, "-Pm", module, *arguments]


class ChildProcess:
    """A child whose standard error is kept. Use `exchange`, not `process.communicate`."""

    def __init__(self, name: str, process: Process) -> None:
        self.process = process
        self.errors = ""
        """The end of its standard error, once it has ended. It may quote chat text or a secret."""
        self._name = name
        self._is_end_expected = False
        self._ended = asyncio.Event()
        if process.stderr is not None:
            detach(self._keep_errors(process.stderr))

    async def exchange(self, given: bytes = b"") -> bytes:
        """Write all its input, and return all its output once it has ended."""
        if self.process.stdin is not None:
            # A child that ended before reading has its exit code to say so.
            with contextlib.suppress(OSError, RuntimeError):
                self.process.stdin.write(given)
                self.process.stdin.close()
        output = await self.process.stdout.read() if self.process.stdout else b""
        await self.process.wait()
        if self.process.stderr is not None:
            await self._ended.wait()
        return output

    def expect_end(self) -> None:
        """Say that the caller answers for the exit code, which alone is then not logged."""
        self._is_end_expected = True

    def kill(self) -> None:
        if self.process.returncode is None:
            self.expect_end()
            with contextlib.suppress(ProcessLookupError):
                self.process.kill()

    async def _keep_errors(self, stream: asyncio.StreamReader) -> None:
        kept = b""
        while chunk := await stream.read(_KEPT_BYTES):
            kept = (kept + chunk)[-_KEPT_BYTES:]
        self.errors = kept.decode(errors="replace")
        code, error = await self.process.wait(), harmless_parts(self.errors)
        if code and (error or not self._is_end_expected):
            log.warning("child.failed", child=self._name, exit_code=code, error=error)
        self._ended.set()


async def launch(name: str, command: Sequence[str], **options: Any) -> ChildProcess:
    """Start a child with asyncio's options. Its errors are kept, unless `stderr` is given."""
    options.setdefault("stderr", PIPE)
    return ChildProcess(name, await asyncio.create_subprocess_exec(*command, **options))


@contextlib.asynccontextmanager
async def launched(
    name: str, command: Sequence[str], **options: Any
) -> AsyncIterator[ChildProcess]:
    """Start a child, and kill it if it outlasts the block."""
    child = await launch(name, command, **options)
    try:
        yield child
    finally:
        child.kill()


def harmless_parts(errors: str) -> list[str]:
    """Return the places and kinds of the errors in a child's output. Messages may quote input."""
    parts = []
    for line in errors.splitlines():
        if found := _HARMLESS.search(line):
            parts.append(":".join(filter(None, found.groups())))
    return parts[-_KEPT_PARTS:]
