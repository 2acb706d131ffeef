"""Runs a module in a process of its own: a heavy library, or C code on a stranger's bytes."""

import asyncio
from asyncio.subprocess import PIPE

from yanshi_runtime.processes.launcher import launched, python_module
from yanshi_runtime.telemetry.logs import Log

log = Log("yanshi.processes")


async def run_in_subprocess(module: str, given: bytes, *, timeout_s: float) -> bytes | None:
    """Return what the module wrote to standard output, or None if it failed or took too long."""
    async with launched(module, python_module(module), stdin=PIPE, stdout=PIPE) as child:
        try:
            async with asyncio.timeout(timeout_s):
                output = await child.exchange(given)
        except TimeoutError:
            log.warning("child.timed_out", child=module)
            return None
    return None if child.process.returncode else output
