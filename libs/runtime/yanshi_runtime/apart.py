"""Runs a module in a process of its own: a heavy library, or C code on a stranger's bytes."""

import asyncio
import contextlib
import sys
from asyncio.subprocess import DEVNULL, PIPE


async def run_apart(module: str, given: bytes, *, timeout_s: float) -> bytes | None:
    """What it wrote to standard output, or None if it failed or took too long."""
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-Pm", module, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    try:
        async with asyncio.timeout(timeout_s):
            output, _ = await child.communicate(given)
    except (TimeoutError, OSError, RuntimeError):
        return None
    finally:
        if child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                child.kill()
    return None if child.returncode else output
