"""Starts the services again when the console asks and the settings file has changed."""

import asyncio
import contextlib
import hmac
import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from pydantic_core import to_json

from yanshi_console.gateway.supervisor import FILE_VARIABLE, PORT_VARIABLE, PresetChoice
from yanshi_contracts.common.words import Phrase
from yanshi_runtime.errors import SetupError
from yanshi_runtime.service.tasks import cancel_all
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log

# The browser would lose the console, or the services their data, with nobody at the terminal.
_FIXED = ("admin_token", "host", "port", "data_dir", "database_url", "nats_url", "qdrant_url")
_TIMEOUT_S = 5

log = Log("yanshi.up")


class Reloader:
    def __init__(self, config: Path, settings: Settings, load: Callable[[], Settings]) -> None:
        self._config = config
        self._settings = settings
        self._load = load
        self._round = asyncio.Event()
        self._failed: tuple[Settings, Phrase] | None = None

    async def run(
        self, serve: Callable[[Settings, asyncio.Event], Awaitable[None]], stop: asyncio.Event
    ) -> None:
        """Calls `serve` with each new set of settings. `serve` runs until its event is set."""

        async def pass_on_stop() -> None:
            await stop.wait()
            self._round.set()

        passing, worked = asyncio.create_task(pass_on_stop()), None
        async with await asyncio.start_server(self._answer, "127.0.0.1", 0) as server:
            os.environ[PORT_VARIABLE] = str(server.sockets[0].getsockname()[1])
            os.environ[FILE_VARIABLE] = str(self._config.absolute())
            while not stop.is_set():
                settings, self._round = self._settings, asyncio.Event()
                try:
                    await serve(settings, self._round)
                except SetupError as error:
                    if worked in (None, settings):
                        raise
                    log.warning("settings.refused", error=str(error))
                    self._failed, self._settings = (settings, error.phrase), worked or settings
                else:
                    worked = settings
        await cancel_all([passing])

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        token = self._settings.required_admin_token().encode()
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError):
            given = await asyncio.wait_for(reader.readexactly(len(token)), _TIMEOUT_S)
            if hmac.compare_digest(given, token):
                preset = (await asyncio.wait_for(reader.readline(), _TIMEOUT_S)).strip()
                try:
                    if preset:
                        await self._write(PresetChoice.model_validate_json(preset))
                    answer: dict[str, object] = {
                        "restarting": self._apply_changes(),
                        "problem": None,
                    }
                except SetupError as error:
                    answer = {"restarting": False, "problem": error.phrase}
                writer.write(to_json(answer))
                await reader.read(1)

    async def _write(self, choice: PresetChoice) -> None:
        from yanshi_cli.setup.presets import write_preset

        await write_preset(self._config, choice)
        log.info("settings.preset_written", kind=choice.kind, preset=choice.name)

    def _apply_changes(self) -> bool:
        fresh = self._load()
        if self._failed and self._failed[0] == fresh:
            raise SetupError("cli.running.earlier_settings", cause=self._failed[1])
        if fresh == self._settings:
            return self._round.is_set()
        if moved := [key for key in _FIXED if getattr(fresh, key) != getattr(self._settings, key)]:
            raise SetupError("cli.running.fixed_setting", key=moved[0])
        log.info("settings.reloading")
        self._settings = fresh
        self._round.set()
        return True
