"""The `[models]` tables for each provider that Yanshi knows."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import tomlkit

from yanshi_contracts.judge.trials import Provider
from yanshi_runtime.settings.models import Role

WAITED_FOR = ("reply", "judge", "summary")
WITHOUT_THINKING = (*WAITED_FOR, "check")
"""The check takes the judge's switch, so it needs no table of its own."""
BACKGROUND = ("memory", "review")
OPTIONAL: tuple[Role, ...] = ("vision", "speech", "embedding")

Tables = dict[str, dict[str, Any]]
Switch = dict[str, Any]
"""The fields of `extra_body` that turn thinking off or down. An empty one leaves it alone."""

THINK_LESS: Switch = {"reasoning_effort": "low"}
_SWITCHES: tuple[Switch, ...] = (
    {"thinking": {"type": "disabled"}},
    {"enable_thinking": False},
    {"reasoning_effort": "none"},
    {"chat_template_kwargs": {"enable_thinking": False}},
    {"reasoning": {"enabled": False}},
    THINK_LESS,
)
_SWITCH_FIELDS = {field for switch in _SWITCHES for field in switch}


def presets() -> Tables:
    return tomllib.loads((files("yanshi_runtime.settings") / "providers.toml").read_text("utf-8"))


def preset_at(base_url: str | None) -> dict[str, Any]:
    address = (base_url or "").rstrip("/")
    known = (each for each in presets().values() if each.get("base_url", "").rstrip("/") == address)
    return next(known, {})


def switches_to_try(preset: dict[str, Any], role: str) -> list[Switch]:
    """Returns every known switch, the likeliest first. Background work may think if it can."""
    usual: Switch = preset.get("no_thinking", {})
    likeliest = [usual, {}] if role in WITHOUT_THINKING else [{}, usual]
    ordered = [*likeliest, *_SWITCHES]
    return [switch for place, switch in enumerate(ordered) if switch not in ordered[:place]]


def switch_in(extra_body: dict[str, Any]) -> Switch:
    return {field: value for field, value in extra_body.items() if field in _SWITCH_FIELDS}


def without_switch(extra_body: dict[str, Any]) -> dict[str, Any]:
    return {field: value for field, value in extra_body.items() if field not in _SWITCH_FIELDS}


def tables_for(preset: dict[str, Any], base_url: str, api_key: str, model: str) -> Tables:
    """Returns the tables with the preset's usual switch, for where nothing is tried."""
    key = {"api_key": api_key} if preset.get("needs_key", True) else {}
    tables: Tables = {"default": {"base_url": base_url, **key, "model": model}}
    if "no_thinking" in preset:
        roles = WAITED_FOR + BACKGROUND if preset.get("must_not_think") else WAITED_FOR
        tables |= {role: {"extra_body": preset["no_thinking"]} for role in roles}
    return tables


def as_inline(switch: Switch) -> str:
    inline = tomlkit.inline_table()
    inline.update(switch)
    return inline.as_string()


def as_lines(tables: Tables) -> str:
    parts = []
    for role, table in tables.items():
        switch = table.get("extra_body")
        lines = f"extra_body = {as_inline(switch)}" if switch else tomlkit.dumps(table)
        parts.append(f"[models.{role}]\n{lines.rstrip()}\n")
    return "\n".join(parts)


@cache
def with_blanks() -> tuple[Provider, ...]:
    def lines(preset: dict[str, Any]) -> str:
        base_url = preset.get("base_url", "https://YOUR-ADDRESS/v1")
        offered = as_lines(
            {role: {"model": name} for role, name in preset.get("offers", {}).items()}
        )
        commented = "".join(f"\n# {line}" for line in offered.splitlines() if line)
        return as_lines(tables_for(preset, base_url, "YOUR-KEY", "YOUR-MODEL")) + commented

    return tuple(
        Provider(
            name=name,
            note=preset.get("note", ""),
            lines=lines(preset),
            fixes_address="base_url" in preset,
            needs_key=preset.get("needs_key", True),
        )
        for name, preset in presets().items()
    )
