"""The real `yanshi up`, driven from outside, on a fake GeWe and a scripted model."""

import asyncio
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

import httpx2
import psutil
import tomlkit

from yanshi_runtime.http.client import Transport
from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.fakes.gewe import APP_ID, FakeGewe
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.running.forking import ForkedProgram, run_forked
from yanshi_testkit.servers.program import Program
from yanshi_testkit.waiting import eventually

YANSHI = Path(sys.executable).with_name("yanshi")
ADMIN_TOKEN = "admin-test-token-0123456789"
HOOK_SECRET = "hook-test-secret-0123456789"
HOOK_PATH = f"/hooks/main/{HOOK_SECRET}"
PERSONA = "你是偃师，说话简短随和。"
START_TIMEOUT_S = 90


def merged(base: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Lay one set of settings over another, table by table. None removes a key."""
    result = dict(base)
    for key, value in extra.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(base.get(key, {}), value) if isinstance(value, Mapping) else value
    return result


class Product:
    """A real `yanshi up`, which runs inside `async with`."""

    may_fork: ClassVar[bool] = False
    """Tests set it, to spare each command its imports. A benchmark measures the real start."""

    def __init__(
        self,
        folder: Path,
        gewe: FakeGewe,
        model: ScriptedModel,
        *,
        settings: Mapping[str, Any] | None = None,
        split: bool = False,
        env: Mapping[str, str] | None = None,
        command: Sequence[str | Path] = (YANSHI,),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.gewe, self.model, self.command = folder, gewe, model, command
        self.config, self.data = folder / "yanshi.toml", folder / "data"
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.options = ["--config", str(self.config), "--data", str(self.data)]
        self.options += ["--port", str(self.port)]
        """What points a command at this product."""
        inherited = {key: os.environ[key] for key in os.environ if not key.startswith("YANSHI_")}
        self.env = {**inherited, **(env or {})}
        up = [*command, "up", *self.options, *(["--split"] if split else [])]
        self._forks = self.may_fork and list(command) == [YANSHI]
        program = ForkedProgram if self._forks else Program
        self.program = program(up, folder / "yanshi.log", self.env)
        self.http = self._client(self.url)
        """A client with no token."""
        self.api = self._client(f"{self.url}/api/v1")
        self.api.headers["Authorization"] = f"Bearer {ADMIN_TOKEN}"
        self.settings: dict[str, Any] = {
            "admin_token": ADMIN_TOKEN,
            "accounts": {
                "main": {
                    "endpoint": "gewe",
                    "base_url": gewe.base_url,
                    "token": gewe.token,
                    "app_id": APP_ID,
                    "hook_secret": HOOK_SECRET,
                    "pacing": "off",
                }
            },
            "models": {
                "default": {"base_url": model.base_url, "api_key": model.api_key, "model": "reply"},
                "judge": {"model": "judge"},
                "check": {"model": "check"},
            },
        }
        self.configure(settings or {})

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Change the settings file, for the next start."""
        self.settings = merged(self.settings, settings)
        self.config.write_text(tomlkit.dumps(self.settings), encoding="utf-8")

    async def start(self) -> None:
        self.program.start()
        await self.wait_until_ready()

    async def wait_until_ready(self) -> None:
        await eventually(self.ready, START_TIMEOUT_S)

    async def ready(self) -> bool:
        self.program.check_running()
        try:
            return (await self.http.get("/readyz")).is_success
        except httpx2.TransportError:
            return False

    async def stop(self) -> int:
        """Send SIGTERM, and return the exit code."""
        return await self.program.stop()

    async def kill(self) -> None:
        await self.program.kill()

    def processes(self) -> list[psutil.Process]:
        return self.program.processes()

    def log(self) -> str:
        return self.program.output()

    async def run(
        self, *args: str | Path, options: bool = True, input: str = "", timeout: float = 90
    ) -> subprocess.CompletedProcess[str]:
        """Run another command. With `options`, it gets this product's file, folder and port."""
        command = [str(word) for word in (*self.command, *args, *(self.options if options else []))]
        if self._forks:
            return await asyncio.to_thread(
                run_forked, command, self.folder, self.env, input, timeout
            )
        return await asyncio.to_thread(
            lambda: subprocess.run(
                command,
                cwd=self.folder,
                env=self.env,
                input=input,
                capture_output=True,
                encoding="utf-8",
                timeout=timeout,
                check=False,
            )
        )

    async def hook(self, payload: object) -> httpx2.Response:
        """Deliver a callback to the account `main`."""
        return await self.http.post(HOOK_PATH, json=payload)

    async def go_live(self, chat: str, *, account: str = "main", **settings: object) -> None:
        """Switch a chat on. Unless told otherwise, it answers at once when it is addressed."""
        if "persona" not in settings:
            (await self.api.put("/personas/twin", json={"prompt": PERSONA})).raise_for_status()
        chosen = {"mode": "live", "persona": "twin", "speak": "addressed", "quiet_ms": 0} | settings
        (await self.api.put(f"/accounts/{account}/chats/{chat}", json=chosen)).raise_for_status()

    async def get(self, path: str, **params: str | int) -> Any:
        return (await self.api.get(path, params=params)).raise_for_status().json()

    async def items(self, path: str, **params: str | int) -> list[dict[str, Any]]:
        """Every page of a list."""
        items: list[dict[str, Any]] = []
        while True:
            page = await self.get(path, **{"limit": 1000, **params})
            items += page["items"]
            if not page["next"]:
                return items
            params["cursor"] = page["next"]

    async def settled(self, timeout: float = 60) -> dict[str, Any]:
        """Wait until the backlog is 0, and return that audit."""

        async def audit() -> dict[str, Any]:
            answer = await self.api.get("/audit")
            assert answer.is_success and answer.json()["backlog"] == 0, answer.text
            return dict(answer.json())

        return await eventually(audit, timeout)

    async def __aenter__(self) -> Self:
        try:
            await self.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.kill()
        await self.http.aclose()
        await self.api.aclose()

    @staticmethod
    def _client(base_url: str) -> httpx2.AsyncClient:
        # With no connection kept, none goes stale when the product restarts.
        once = Transport(limits=httpx2.Limits(max_keepalive_connections=0), trust_env=False)
        return httpx2.AsyncClient(base_url=base_url, timeout=60, transport=once, trust_env=False)


@asynccontextmanager
async def running(folder: Path, **options: Any) -> AsyncIterator[Product]:
    """A product with fakes of its own, as `.gewe` and `.model`."""
    async with (
        FakeGewe() as gewe,
        ScriptedModel() as model,
        Product(folder, gewe, model, **options) as product,
    ):
        yield product
