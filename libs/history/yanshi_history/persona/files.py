"""Personas as YAML, and the ones that Yanshi ships."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from yanshi_contracts.common.faults import cause_of
from yanshi_contracts.common.words import phrase
from yanshi_contracts.judge.personas import Character, Persona, PersonaBody
from yanshi_runtime.errors import SetupError
from yanshi_runtime.text.files import decoded
from yanshi_runtime.text.yaml_fields import BadLine, read_fields

_SHIPPED = files("yanshi_history.persona") / "starters"
_MAX_BYTES = 256 * 1024
_LISTS = ("aliases", "limits", "examples")
_NOT_TEXTS = ("aliases", "talkativeness", "routine", "habits")


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def shipped() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in _SHIPPED.iterdir())


@cache
def starters() -> tuple[Persona, ...]:
    return tuple(map(persona_from_file, shipped()))


def persona_from_file(source: str) -> Persona:
    """Reads a persona from a YAML file, or a shipped persona by its name."""
    file = _SHIPPED / f"{source}.yaml" if source in shipped() else Path(source)
    try:
        with file.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise SetupError(
                "history.persona.file.too_large", file=source, limit=_MAX_BYTES // 1024
            )
        fields = read_fields(decoded(data), lists=_LISTS, plain=_NOT_TEXTS)
        body = PersonaBody.model_validate(fields.values)
    except OSError as error:
        raise SetupError(
            "history.persona.file.unreadable", file=source, why=error.strerror, shipped=shipped()
        ) from None
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        key, line = ".".join(map(str, first["loc"])), fields.lines.get(str(first["loc"][0]))
        place = phrase("history.persona.file.line", file=source, line=line) if line else source
        is_unknown = first["type"] == "extra_forbidden"
        why = phrase("history.persona.file.no_such_key") if is_unknown else cause_of(first)
        raise SetupError("history.persona.file.bad_key", place=place, key=key, why=why) from None
    except UnicodeError:
        raise SetupError("runtime.text.not_text", file=source) from None
    except BadLine as error:
        raise SetupError("history.persona.file.bad_line", file=source, why=error.phrase) from None
    return Persona(name=Path(source).stem, version=0, **vars(body))


def character_of(persona: Character) -> dict[str, Any]:
    return persona.model_dump(mode="json", include=set(Character.model_fields), exclude_none=True)


def as_yaml(persona: Character) -> str:
    return yaml.dump(character_of(persona), Dumper=_Dumper, allow_unicode=True, sort_keys=False)


def words_of(persona: Character) -> list[str]:
    """The lines that a diff compares. Habits are numbers, and differ at each distilling."""
    return as_yaml(persona.model_copy(update={"habits": None})).splitlines()
