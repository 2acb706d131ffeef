"""`yanshi init`: asks for a provider and a key, tries them, and writes them to the settings."""

import asyncio
import sys
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomlkit
import typer
from pydantic import ValidationError

from yanshi_cli.doctor.models import TOOL_TROUBLES
from yanshi_cli.evaluation.check_scoring import quick_report
from yanshi_cli.evaluation.trials import Trials
from yanshi_cli.setup import optional_models
from yanshi_cli.writing import keep_copy
from yanshi_contracts.common.words import Phrase, phrase, verbatim
from yanshi_history.persona.trial import greeting
from yanshi_runtime.errors import SetupError, describe
from yanshi_runtime.http.proxies import describe_route, proxy_for
from yanshi_runtime.models.probe import find_switch
from yanshi_runtime.settings import providers
from yanshi_runtime.settings.editing.writing import write_privately
from yanshi_runtime.settings.loading import load_settings
from yanshi_runtime.settings.models import Role
from yanshi_runtime.settings.providers import Tables
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.settings.toml_text import read_text


def set_up(
    config: Path,
    provider: str | None,
    base_url: str | None,
    model: str | None,
    *,
    test: bool,
    optional: Mapping[Role, str | None] | None = None,
) -> None:
    current = load_settings(config).models
    presets = providers.presets()
    provider = (provider or typer.prompt(f"Provider ({', '.join(presets)})")).strip().lower()
    if provider not in presets:
        raise SetupError("cli.setup.no_provider", name=provider, known=list(presets))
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
        Settings.model_validate({"models": tables})
    except ValidationError as error:
        raise SetupError("cli.setup.bad_address", cause=describe(error)) from None
    if not key.isascii():
        raise SetupError("cli.setup.bad_key")
    if test:
        try:
            tables = asyncio.run(tried_tables(preset, tables["default"]))
        except ModelFailed as error:
            raise SetupError(
                "cli.setup.model_failed", role=error.role, cause=error.phrase
            ) from None
    chosen = optional_models.choose(preset, current, optional or {})
    if test:
        tables |= asyncio.run(optional_models.working(tables["default"], chosen))
    else:
        tables |= {role: {"model": name} for role, name in chosen.items()}
    write_models(config, tables)
    print(f"Wrote {config}. Next: start or restart `yanshi up`, then try `yanshi chat`.")


class ModelFailed(SetupError):
    def __init__(self, role: str, cause: Phrase, route: str = "") -> None:
        super().__init__(phrase("cli.setup.called", cause=cause, route=route) if route else cause)
        self.role = role
        self.cause = cause


async def tried_tables(preset: dict[str, Any], default: dict[str, Any]) -> Tables:
    """Returns the tables on which the model answered the real prompts, or raises `ModelFailed`."""
    tables = await _with_working_switches(preset, default)
    await _try(Settings.model_validate({"models": tables}))
    return tables


async def _with_working_switches(preset: dict[str, Any], default: dict[str, Any]) -> Tables:
    """Returns the tables with the switch that works for each role. One model plays them all."""
    tables: Tables = {"default": default}
    settings = Settings.model_validate({"models": tables})
    groups: dict[Role, tuple[str, ...]] = {
        "reply": ("reply",),
        "judge": tuple(role for role in providers.WAITED_FOR if role != "reply"),
        "memory": providers.BACKGROUND,
    }
    for tried, roles in groups.items():
        switch, check = await find_switch(settings, tried, providers.switches_to_try(preset, tried))
        if check.failure:
            route = describe_route(proxy_for(default["base_url"]))
            raise ModelFailed(tried, check.failure_phrase or verbatim(check.failure), route)
        if check.tools in TOOL_TROUBLES:
            print(TOOL_TROUBLES[check.tools])
        if check.thinks and tried == "reply":
            print("No known switch turns this model's thinking off, so replies will take longer.")
        tables |= {role: {"extra_body": switch} for role in roles if switch}
    return tables


async def _try(settings: Settings) -> None:
    snapshot = greeting()
    async with Trials(settings) as trials:
        judged, composed = await asyncio.gather(trials.judge(snapshot), trials.reply(snapshot))
        is_working = not (composed.failure or judged.failure)
        on_the_check = await quick_report(trials) if is_working else ""
    for role, failure in (("reply", composed.failure), ("judge", judged.failure)):
        if failure:
            raise ModelFailed(role, failure if isinstance(failure, Phrase) else verbatim(failure))
    print(f"The judge gave a verdict, and the reply took {composed.calls[-1].took_ms} ms.")
    print(on_the_check)


def write_models(config: Path, tables: dict[str, Any]) -> None:
    """Writes the model tables. The rest of the file stays as it is, comments too."""
    source = config if config.exists() else files("yanshi_cli") / "yanshi.template.toml"
    document = tomlkit.parse(read_text(source))
    models = document.get("models", {})
    own = [role for role in providers.BACKGROUND if _is_more_than_a_switch(models.get(role, {}))]
    roles = {"default", *providers.WAITED_FOR, *providers.BACKGROUND, *tables}
    replaced = [role for role in roles if role in models and role not in own]
    for role in replaced:
        del models[role]
    tables = {role: table for role, table in tables.items() if role not in own}
    text = f"{document.as_string().rstrip()}\n\n{providers.as_lines(tables)}"
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise SetupError("cli.setup.inline_models", file=config) from None
    if replaced and config.exists():
        try:
            keep_copy(config)
        except OSError as error:
            raise SetupError("cli.setup.not_copied", file=config, cause=error.strerror) from None
    write_privately(config, text.lstrip())


def _is_more_than_a_switch(table: dict[str, Any]) -> bool:
    """Returns whether a role's table holds more than a thinking switch.

    Such a table is the owner's own. A switch alone may be meant for an earlier provider.
    """
    extra_body = providers.without_switch(table.get("extra_body", {}))
    return bool(table.keys() - {"extra_body"} or extra_body)
