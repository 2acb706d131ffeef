"""The `yanshi` command, made to die at a chosen commit or publish, and to start again at once.

It adds the name of each point that it passes to the file `points` in its folder. If the file `fuse`
holds "N NAME", the Nth pass of that point removes the file and kills the process with no clean-up.
Each life is a fork, which starts fast.
"""

import contextlib
import importlib
import os
import signal
from pathlib import Path
from typing import Any

from yanshi_cli.main import main
from yanshi_contracts.common.base import Service
from yanshi_runtime.database.sqlite.database import SqliteDatabase
from yanshi_runtime.messaging.bus import Bus

FUSE, POINTS = "fuse", "points"


def _point(name: str) -> None:
    with Path(POINTS).open("a") as points:
        points.write(f"{name}\n")
    with contextlib.suppress(FileNotFoundError):
        if Path(FUSE).read_text() == f"{Path(POINTS).read_text().count(name)} {name}":
            Path(FUSE).unlink()
            os.kill(os.getpid(), signal.SIGKILL)


def _wrap(owner: type, method: str, name: Any, *, before: bool) -> None:
    real = getattr(owner, method)

    async def wrapped(self: Any, *args: Any, **options: Any) -> Any:
        if before:
            _point(f"before {name(self, *args)}")
        result = await real(self, *args, **options)
        _point(f"after {name(self, *args)}")
        return result

    setattr(owner, method, wrapped)


if __name__ == "__main__":
    _wrap(SqliteDatabase, "_finish", lambda database: f"commit {database.name}", before=True)
    # Just before a publish is just after its commit.
    _wrap(Bus, "publish", lambda bus, session, subject, payload: f"publish {subject}", before=False)
    for module in ("yanshi_cli.running.server", *(f"yanshi_{s}.wiring" for s in Service)):
        importlib.import_module(module)
    while life := os.fork():
        if os.waitstatus_to_exitcode(os.waitpid(life, 0)[1]) != -signal.SIGKILL:
            raise SystemExit("It ended by itself.")
    main()
