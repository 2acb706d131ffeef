"""Write `docs/commands.md` from the `yanshi` command's own help."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from generated import row, write_page
from typer.main import get_command

from yanshi_cli.main import build_app

INTRODUCTION = """\
# Commands

Most commands talk to a running Yanshi, which they find through the options below. For what can be
typed in a chat, see [Groups](groups.md) and [Speaking](speaking.md).

This page is written by `make schemas`.
"""
SHARED = ("config", "data", "port")


def commands(group: Any, path: str) -> Iterator[tuple[str, Any]]:
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def spelt(parameter: Any) -> str:
    if is_argument(parameter):
        name = parameter.name.upper() + "…" * (parameter.nargs == -1)
        return str(name if parameter.required else f"[{name}]")
    return ", ".join(parameter.opts + parameter.secondary_opts)


def table(parameters: list[Any]) -> list[str]:
    rows = [
        row(f"`{spelt(each)}`", default(each), meaning(each))
        for each in parameters
        if meaning(each) or not is_argument(each)
    ]
    return ["", "| Option | Default | Meaning |", "|---|---|---|", *rows] if rows else []


def meaning(parameter: Any) -> str:
    choices = ", ".join(f"`{each}`" for each in choices_of(parameter.type_descriptor.annotation))
    return f"{parameter.help or ''} {f'One of {choices}.' if choices else ''}".strip()


def choices_of(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [choice for inner in get_args(kind) for choice in choices_of(inner)]


def default(parameter: Any) -> str:
    if parameter.required:
        return "required"
    return f"`{parameter.default}`" if parameter.default else ""


def main() -> None:
    found = dict(commands(get_command(build_app()), "yanshi"))
    lines = table([each for each in found["yanshi up"].params if each.name in SHARED])
    for path, command in found.items():
        own = [each for each in command.params if each.name not in SHARED and not each.hidden]
        usage = " ".join([path, *map(spelt, filter(is_argument, own))])
        lines += ["", f"## `{usage}`", "", command.help, *table(own)]
    write_page("commands.md", INTRODUCTION + "\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
