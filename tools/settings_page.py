"""Write `docs/settings.md` from the settings' own models."""

import json
from typing import Any, get_args

from generated import row, write_page

from yanshi_runtime.channels import Endpoint, channel
from yanshi_runtime.settings.accounts import Account
from yanshi_runtime.settings.root import Settings

INTRODUCTION = """\
# Settings

Settings live in `yanshi.toml`, or in the file that `--config` names. Each key can also come from
the environment, which wins: `YANSHI_MODELS__DEFAULT__API_KEY`, with lists and tables as JSON.
There, a name from the file can also be spelt as its UTF-8 in hex.
`--data` and `--port` win over both. An unknown key is an error. Restart Yanshi after a change.

The file may be saved as UTF-8, UTF-16 or GBK. A number may stand for text and one value for a list.
Spaces around a value, Chinese commas and the letter case of a choice do not matter. A Windows path
needs single quotes: `'D:\\yanshi'`.

Personas and each chat's settings are not here: they are set through the [API](api.md).

This page is written by `make schemas`.
"""


def table(heading: str, schema: dict[str, Any], definitions: dict[str, Any]) -> list[str]:
    lines = [f"\n## {heading}\n", "| Key | Default | Meaning |", "|---|---|---|"]
    inner: dict[str, list[str]] = {}
    for key, field in schema["properties"].items():
        # A table that holds one of its own kind, as a model does its fallback, is only a row.
        tables = [
            each for each in _tables_in(key, field, definitions) if each[1] != schema["title"]
        ]
        for path, name in tables:
            inner.setdefault(name, []).append(path)
        if not tables:
            lines.append(_row(key, field, required=key in schema.get("required", ())))
    prefix = heading.strip("`[]") + "." if heading.startswith("`") else ""
    if len(lines) == 3:
        lines = []
    for name, paths in inner.items():
        shown = paths[0] if len(paths) == 1 else "NAME"
        more = table(f"`[{prefix}{shown}]`", definitions[name], definitions)
        if len(paths) > 1:
            more.insert(1, f"NAME is one of {', '.join(f'`{path}`' for path in paths)}.\n")
        lines += more
        if name == Account.__name__:
            lines += _keys_of_channels()
    return lines


def _keys_of_channels() -> list[str]:
    lines = [
        "\n## `[accounts.NAME]`, for one endpoint\n",
        "| Key | Default | Meaning |",
        "|---|---|---|",
    ]
    for name in get_args(Endpoint):
        for key, field in channel(name).settings.model_json_schema()["properties"].items():
            if key not in Account.model_fields:
                field["description"] = f"For `{name}`. {field['description']}"
                lines.append(_row(key, field, required=False))
    return lines


def _tables_in(
    key: str, field: dict[str, Any], definitions: dict[str, Any]
) -> list[tuple[str, str]]:
    choices = [(key, each) for each in (field, *field.get("anyOf", ()))]
    by_name = [*field.get("patternProperties", {}).values(), field.get("additionalProperties")]
    choices += [(f"{key}.NAME", each) for each in by_name if isinstance(each, dict)]
    named = [(path, each["$ref"].rpartition("/")[2]) for path, each in choices if "$ref" in each]
    return [(path, name) for path, name in named if "properties" in definitions[name]]


def _row(key: str, field: dict[str, Any], *, required: bool) -> str:
    default = field.get("default")
    shown = "" if default in (None, [], {}) else f"`{json.dumps(default, ensure_ascii=False)}`"
    meaning = field["description"]
    if "enum" in field:
        meaning += f" One of {', '.join(f'`{each}`' for each in field['enum'])}."
    return row(f"`{key}`", "required" if required else shown, meaning)


def main() -> None:
    schema = Settings.model_json_schema()
    text = INTRODUCTION + "\n".join(table("Top level", schema, schema["$defs"])) + "\n"
    write_page("settings.md", text)


if __name__ == "__main__":
    main()
