"""A persona as the editor's fields, and the differences between two."""

import difflib
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import ValidationError

from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.likeness.habits import Habits
from yanshi_contracts.judge.personas import Character, PersonaBody
from yanshi_runtime.errors import BadInput

_LISTS = ("aliases", "limits", "examples")
_LINES_AROUND = 2


class Difference(NamedTuple):
    field: str
    lines: list[tuple[str, str]]
    """Each with `+`, `-`, a space, or `@` for lines that are left out."""


def from_form(request: PageRequest) -> PersonaBody:
    lists = {
        key: list(filter(None, map(str.strip, request.text(key).split("\n")))) for key in _LISTS
    }
    habits = request.text("habits")
    return PersonaBody.model_validate(
        {
            **{key: request.text(key) for key in ("prompt", "voice", "talkativeness")},
            **lists,
            "routine": request.text("routine") or None,
            "habits": _habits(habits) if habits else None,
        }
    )


def _habits(typed: str) -> Habits:
    try:
        return Habits.model_validate_json(typed)
    except ValidationError:
        raise BadInput("console.pages.personas.bad_habits") from None


def as_text(character: Character) -> dict[str, str]:
    return {
        "prompt": character.prompt,
        "voice": character.voice,
        **{key: "\n".join(getattr(character, key)) for key in _LISTS},
        "talkativeness": f"{character.talkativeness:g}",
        "routine": character.routine or "",
        "habits": character.habits.model_dump_json(indent=1) if character.habits else "",
    }


def differences(old: Character | None, new: Character) -> Iterator[Difference]:
    before = as_text(old) if old else {}
    for field, text in as_text(new).items():
        earlier = before.get(field, "").splitlines()
        lines = list(difflib.unified_diff(earlier, text.splitlines(), n=_LINES_AROUND))[3:]
        if lines:
            yield Difference(field, [(line[0], line[1:]) for line in lines])
