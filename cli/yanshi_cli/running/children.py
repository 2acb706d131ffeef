"""The child processes of `yanshi up`, which are started again when they die."""

import asyncio
import contextlib
import os
import shutil
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path

from yanshi_cli.running.nats_server import NatsServer
from yanshi_contracts.common.base import Service
from yanshi_runtime.errors import SetupError
from yanshi_runtime.processes.launcher import launch, python_module
from yanshi_runtime.service.tasks import cancel_all
from yanshi_runtime.telemetry.logs import Log

_RESTART_AFTER_S = 0.2
_LONGEST_STOP_S = 130

log = Log("yanshi.up")


class Child:
    """A process that is restarted when it dies. Closing its standard input asks it to stop."""

    def __init__(
        self, name: str, command: Sequence[str], env: Mapping[str, str], output: Path | None = None
    ) -> None:
        self._name = name
        self._command = command
        self._env = {**os.environ, **env}
        self._output = output
        self._process: asyncio.subprocess.Process | None = None
        self._keeper: asyncio.Task[None] | None = None
        self.exits: list[int] = []

    async def start(self) -> None:
        if self._output is not None:
            # A restart then adds to the file, which keeps why the child died.
            self._output.write_bytes(b"")
        await self._spawn()
        self._keeper = asyncio.create_task(self._keep_alive())

    async def stop(self, *, terminate: bool = False) -> None:
        assert self._keeper is not None
        await cancel_all([self._keeper])
        process = self._process
        assert process is not None and process.stdin is not None
        process.stdin.close()
        with contextlib.suppress(ProcessLookupError):
            if terminate:
                process.terminate()
            try:
                await asyncio.wait_for(process.wait(), 5 if terminate else _LONGEST_STOP_S)
            except TimeoutError:
                process.kill()
                await process.wait()

    async def _spawn(self) -> None:
        with self._output.open("ab") if self._output else contextlib.nullcontext() as output:
            child = await launch(
                self._name, self._command, env=self._env, stdin=PIPE, stderr=output
            )
        self._process = child.process

    async def _keep_alive(self) -> None:
        while self._process is not None:
            self.exits.append(await self._process.wait())
            # Ctrl-C reaches the children too; by the end of this pause, `stop` has been called.
            await asyncio.sleep(_RESTART_AFTER_S)
            log.warning("child.restarting", child=self._name, exit_code=self.exits[-1])
            with contextlib.suppress(OSError):
                await self._spawn()


@contextlib.asynccontextmanager
async def own_nats(data_dir: Path) -> AsyncIterator[str]:
    """Runs a NATS server for the length of the block, and yields its URL."""
    try:
        server = NatsServer(data_dir / "run")
    except OSError as error:
        raise SetupError(
            "cli.running.folder_unwritable", folder=data_dir, cause=error.strerror
        ) from None
    # Where Linux offers it, the server ends even when we are killed outright.
    tie = ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []
    # One thread is ample, and waking a second for each message only delays it.
    child = Child(
        "nats", [*tie, *server.command], {"GOMAXPROCS": "1"}, data_dir / "run" / "nats.log"
    )
    await child.start()
    try:
        yield server.url
    finally:
        await child.stop(terminate=True)


def service_child(service: Service, options: Sequence[str], env: Mapping[str, str]) -> Child:
    command = python_module("yanshi_cli", "serve", service, "--supervised", *options)
    return Child(service, command, env)
