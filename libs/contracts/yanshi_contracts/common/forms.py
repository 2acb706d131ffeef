"""Values as people type them, in settings, personas and API bodies."""

import re
import unicodedata
from collections.abc import Callable
from enum import StrEnum
from functools import cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

T = TypeVar("T")
_Reading = Callable[[Any], Any]

_COMMAS = re.compile("[,，、;；]")
_DASHES = re.compile("[-~–—〜到至]+")
_TYPED_TIME = re.compile(r"([0-9]{1,2})(?:[:.]([0-9]{2})(?::00)?|点)")
_TIME = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"
TIME_OF_DAY_PATTERN = f"^(?:{_TIME})?$"
HOURS_PATTERN = f"^(?:{_TIME}-{_TIME})?$"


class HandWritten(BaseModel):
    """Takes a number for text, one value for a list, and a choice in any letter case."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        readings = _readings(cls)
        return given | {name: read(given[name]) for name, read in readings.items() if name in given}


@cache
def _readings(model: type[BaseModel]) -> dict[str, _Reading]:
    fields = {name: _reading(field.annotation) for name, field in model.model_fields.items()}
    return {name: reading for name, reading in fields.items() if reading is not None}


def _reading(annotation: Any) -> _Reading | None:
    """Returns what tidies a value of this type, if it is a choice or a list."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated or (origin in (Union, UnionType) and arguments[1:] == (NoneType,)):
        return _reading(arguments[0])
    if origin is Literal:
        return partial(_chosen, arguments)
    if isinstance(annotation, type) and issubclass(annotation, StrEnum):
        return partial(_chosen, tuple(annotation))
    if origin is list or (origin is tuple and arguments[-1] is Ellipsis):
        return partial(_listed, _reading(arguments[0]))
    return None


def _chosen(choices: tuple[object, ...], value: object) -> object:
    if not isinstance(value, str):
        return value
    return next((each for each in choices if str(each).lower() == value.strip().lower()), value)


def _listed(read_item: _Reading | None, value: object) -> object:
    if value is None or value == "":
        return None if value is None else []
    items = value if isinstance(value, list | tuple | set | frozenset) else [value]
    return items if read_item is None else [read_item(item) for item in items]


def split_at_commas(items: object) -> object:
    """Returns the list with each text cut at its commas, Chinese ones too, and trimmed."""
    if not isinstance(items, list | tuple):
        return items
    found: list[object] = []
    for item in items:
        if isinstance(item, str):
            parts = (part.strip().strip("“”‘’") for part in _COMMAS.split(item))
            found += [part for part in parts if part] or [item]
        else:
            found.append(item)
    return found


def _padded_times(value: object) -> object:
    """Returns `1：00 ~ 6：00` as `01:00-06:00`. What is no time is left for the pattern."""
    if not isinstance(value, str):
        return value
    compact = "".join(unicodedata.normalize("NFKC", value).split())
    times = []
    for part in _DASHES.split(compact):
        if not (found := _TYPED_TIME.fullmatch(part)):
            return compact
        times.append(f"{found[1]:0>2}:{found[2] or '00'}")
    if times[-1] == "24:00" and times[0] != "00:00":
        times[-1] = "00:00"
    return "-".join(times)


Names = Annotated[tuple[T, ...], BeforeValidator(split_at_commas)]
"""A list of names, ids or words, none of which holds a comma."""
TimeOfDay = Annotated[str, Field(pattern=TIME_OF_DAY_PATTERN), BeforeValidator(_padded_times)]
Hours = Annotated[str, Field(pattern=HOURS_PATTERN), BeforeValidator(_padded_times)]
