"""Personas as YAML, and the ones that Yanshi ships."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from yanshi_contracts.personas import Character, Persona, PersonaBody
from yanshi_runtime.errors import SetupError

_SHIPPED = files("yanshi_twin.persona") / "starters"
_MAX_BYTES = 256 * 1024


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def shipped() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in _SHIPPED.iterdir())


@cache
def starters() -> tuple[Persona, ...]:
    return tuple(map(persona_from_file, shipped()))


def persona_from_file(source: str) -> Persona:
    """`source` is a YAML file, or the name of a shipped persona."""
    file = _SHIPPED / f"{source}.yaml" if source in shipped() else Path(source)
    try:
        with file.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise SetupError(f"{source} is over the limit of {_MAX_BYTES // 1024} KiB.")
        body = PersonaBody.model_validate(yaml.safe_load(data))
    except OSError as error:
        raise SetupError(
            f"{source} cannot be read: {error.strerror}. Shipped personas: {', '.join(shipped())}."
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"])) or "the top level"
        raise SetupError(f"{source}: {key}: {first['msg']}. See docs/personas.md.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise SetupError(f"{source} is not valid YAML in UTF-8: {cause}") from None
    return Persona(name=Path(source).stem, version=0, **vars(body))


def character_of(persona: Character) -> dict[str, Any]:
    return persona.model_dump(mode="json", include=set(Character.model_fields), exclude_none=True)


def as_yaml(persona: Character) -> str:
    return yaml.dump(character_of(persona), Dumper=_Dumper, allow_unicode=True, sort_keys=False)


def words_of(persona: Character) -> list[str]:
    """The lines that a diff compares. Habits are numbers, and differ at each distilling."""
    return as_yaml(persona.model_copy(update={"habits": None})).splitlines()
