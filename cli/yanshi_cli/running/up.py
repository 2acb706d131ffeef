"""`yanshi up`: everything that Yanshi needs, in the foreground."""

import asyncio
import contextlib
import shlex
import shutil
import socket
import sys
from functools import partial
from pathlib import Path

from pydantic import SecretStr

from yanshi_cli.options import DEFAULT_CONFIG
from yanshi_cli.running.children import own_nats
from yanshi_cli.running.process import listen, run_until_stopped
from yanshi_cli.running.reloader import Reloader
from yanshi_cli.setup.settings_file import add_missing_secrets
from yanshi_console.auth.signed_tokens import SignedTokens
from yanshi_contracts.common.base import Service
from yanshi_runtime.clock import Clock
from yanshi_runtime.http.api_client import local_url
from yanshi_runtime.service.locks import sole_user
from yanshi_runtime.settings.loading import load_settings
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import configure_logs


def run_everything(config: Path, data: Path | None, port: int | None, *, split: bool) -> None:
    def completed(settings: Settings) -> Settings:
        return read() if add_missing_secrets(config, settings) else settings

    read = partial(load_settings, config, data_dir=data, port=port)
    settings = read()
    with (
        sole_user(settings.data_dir, "up", wait_s=0.5),
        listen(settings.host, settings.port) as listener,
    ):
        settings = completed(settings)
        reloader = Reloader(config, settings, lambda: completed(read()))
        run_until_stopped(partial(_run, config, settings, reloader, listener, port, split=split))


async def _run(
    config: Path,
    first: Settings,
    reloader: Reloader,
    listener: socket.socket,
    given_port: int | None,
    stop: asyncio.Event,
    *,
    split: bool,
) -> None:
    async def run_services(settings: Settings, until: asyncio.Event) -> None:
        configure_logs(settings.log_level)
        greet = partial(print, _greeting(config, settings, given_port), flush=True)
        settings = settings.model_copy(update=nats)
        if split:
            from yanshi_cli.running.split import supervise

            listener.close()
            await supervise(config, settings, until, greet)
        else:
            from yanshi_cli.running.server import serve

            # The port stays open through a reload, so that callbacks wait and are not refused.
            with listener.dup() as own:
                await serve(list(Service), settings, own, until, on_start=greet)

    configure_logs(first.log_level)
    async with contextlib.AsyncExitStack() as stack:
        nats: dict[str, object] = {}
        if first.nats_url is None:
            url = await stack.enter_async_context(own_nats(first.data_dir))
            nats = {"nats_url": SecretStr(url), "nats_storage": "memory"}
        await reloader.run(run_services, stop)


def _greeting(config: Path, settings: Settings, given_port: int | None) -> str:
    program = Path(sys.argv[0])
    is_on_path = shutil.which("yanshi") == str(program.absolute())
    yanshi = "yanshi" if is_on_path or program.suffix == ".py" else sys.argv[0]
    options = [] if config == DEFAULT_CONFIG else ["--config", str(config)]
    if given_port is not None:
        options += ["--port", str(given_port)]

    def command(name: str) -> str:
        return shlex.join([yanshi, name, *options])

    url = local_url(settings)
    lines = [f"Yanshi is running at {url}. Ctrl-C stops it."]
    public = (settings.public_url or url).rstrip("/")
    lines += [
        f"  Callbacks for {name}: {public}/hooks/{name}/<its hook_secret in {config}>"
        for name, account in settings.accounts.items()
        if account.channel.callbacks
    ]
    link = SignedTokens(settings.required_admin_token()).link(url, Clock().now())
    lines.append(f"  Open the console: {link}")
    lines.append(f"    That link signs in once. For another: {command('console')}")
    lines.append(f"  Or talk to it in another terminal: {command('chat')}")
    if settings.models.resolve("reply") is None:
        lines.append(f"  No model is set, so a stand-in answers. Add one in {config}.")
    return "\n".join(lines)
