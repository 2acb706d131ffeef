"""`yanshi init`: asks for a provider and a key, tries them, and writes them to the settings."""

import asyncio
import sys
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomlkit
import typer
from pydantic import ValidationError

from yanshi_cli.settings_file import write_privately
from yanshi_cli.trials import Trials
from yanshi_runtime.errors import SetupError, describe
from yanshi_runtime.settings import providers
from yanshi_runtime.settings.loading import load_settings
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.settings.toml_text import read_text
from yanshi_twin.persona.trial import greeting


def set_up(
    config: Path, provider: str | None, base_url: str | None, model: str | None, *, test: bool
) -> None:
    load_settings(config)
    presets = providers.presets()
    provider = (provider or typer.prompt(f"Provider ({', '.join(presets)})")).strip().lower()
    if provider not in presets:
        raise SetupError(f"There is no provider {provider!r}. Pick one of: {', '.join(presets)}.")
    preset = presets[provider]
    if "note" in preset:
        print(preset["note"])
    base_url = base_url or preset.get("base_url") or typer.prompt("Base URL").strip()
    key = ""
    if preset.get("needs_key", True):
        key = typer.prompt("API key", hide_input=sys.stdin.isatty()).strip()
    model = model or typer.prompt("Model, as the provider spells it").strip()
    tables = providers.tables_for(preset, base_url, key, model)
    try:
        settings = Settings.model_validate({"models": tables})
    except ValidationError as error:
        raise SetupError(f"{describe(error)}. A base URL starts with https://.") from None
    if not key.isascii():
        raise SetupError("The key holds characters that no key has. Copy it again.")
    if test:
        asyncio.run(_try(settings))
    _write(config, tables)
    print(f"Wrote {config}. Next: start or restart `yanshi up`, then try `yanshi chat`.")


async def _try(settings: Settings) -> None:
    snapshot = greeting()
    async with Trials(settings) as trials:
        judged, composed = await asyncio.gather(trials.judge(snapshot), trials.reply(snapshot))
    for role, failure in (("reply", composed.failure), ("judge", judged.failure)):
        if failure:
            raise SetupError(
                f"The {role} model failed its test: {failure}. Nothing was written; "
                "--no-test writes it anyway."
            )
    print(f"The judge gave a verdict, and the reply took {composed.calls[-1].took_ms} ms.")


def _write(config: Path, tables: dict[str, Any]) -> None:
    """The rest of the file stays as it is, comments too."""
    source = config if config.exists() else files("yanshi_cli") / "yanshi.template.toml"
    document = tomlkit.parse(read_text(source))
    for role in ("default", *providers.WAITED_FOR):
        if role in document.get("models", {}):
            del document["models"][role]
    text = f"{document.as_string().rstrip()}\n\n{providers.as_lines(tables)}"
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise SetupError(f"{config} sets models inline. Take that out, and try again.") from None
    write_privately(config, text.lstrip())
