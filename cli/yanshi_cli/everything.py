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

from yanshi_cli.children import own_nats
from yanshi_cli.client import local_url
from yanshi_cli.options import DEFAULT_CONFIG
from yanshi_cli.process import listen, run_until_stopped
from yanshi_cli.settings_file import add_missing_secrets
from yanshi_console.passes import Passes
from yanshi_contracts.base import Service
from yanshi_runtime.clock import Clock
from yanshi_runtime.locks import sole_user
from yanshi_runtime.logs import configure_logs
from yanshi_runtime.settings.loading import load_settings
from yanshi_runtime.settings.root import Settings


def run_everything(config: Path, data: Path | None, port: int | None, *, split: bool) -> None:
    settings = load_settings(config, data_dir=data, port=port)
    with sole_user(settings.data_dir, "up", wait_s=0.5), listen(settings) as listener:
        if add_missing_secrets(config, settings):
            settings = load_settings(config, data_dir=data, port=port)
        configure_logs(settings.log_level)
        run_until_stopped(partial(_run, config, settings, listener, port, split=split))


async def _run(
    config: Path,
    settings: Settings,
    listener: socket.socket,
    given_port: int | None,
    stop: asyncio.Event,
    *,
    split: bool,
) -> None:
    greet = partial(print, _greeting(config, settings, given_port), flush=True)
    async with contextlib.AsyncExitStack() as stack:
        if settings.nats_url is None:
            url = await stack.enter_async_context(own_nats(settings.data_dir))
            settings = settings.model_copy(
                update={"nats_url": SecretStr(url), "nats_storage": "memory"}
            )
        if split:
            from yanshi_cli.split import supervise

            listener.close()
            await supervise(config, settings, stop, greet)
        else:
            from yanshi_cli.serving import serve

            await serve(list(Service), settings, listener, stop, on_start=greet)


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
        if account.endpoint == "gewe"
    ]
    link = Passes(settings.required_admin_token()).link(url, Clock().now())
    lines.append(f"  Open the console: {link}")
    lines.append(f"    That link signs in once. For another: {command('console')}")
    lines.append(f"  Or talk to it in another terminal: {command('chat')}")
    if settings.models.resolve("reply") is None:
        lines.append(f"  No model is set, so a stand-in answers. Add one in {config}.")
    return "\n".join(lines)
