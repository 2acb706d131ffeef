"""What is wrong with a request, a form or a file of settings, as words of the catalogue."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from yanshi_contracts.common.forms import HOURS_PATTERN, TIME_OF_DAY_PATTERN
from yanshi_contracts.common.words import Phrase, phrase

_MAX_FAULTS = 5
_MAX_FIELD_CHARS = 200
_PARTS_OF_A_REQUEST = ("body", "query", "path")

Fault = Mapping[str, Any]
"""One of a `ValidationError`'s `errors()`."""


class Invalid(ValueError):
    """A validator's refusal of a value, with a code of the catalogue and its arguments."""

    def __init__(self, code: str, /, **arguments: object) -> None:
        self.phrase = phrase(code, **arguments)
        super().__init__(self.phrase)


def faults_phrase(faults: Sequence[Fault]) -> Phrase:
    """Returns the first few faults, each as its `field` and its `cause`. No value is quoted."""
    each = [
        phrase("contracts.common.fault", field=field_of(fault), cause=cause_of(fault))
        for fault in faults[:_MAX_FAULTS]
    ]
    return phrase("contracts.common.faults", faults=each)


def with_labels(words: Phrase, label: Callable[[str], str]) -> Phrase:
    """Returns a phrase of faults with `label(field)` for each field, and any other as it is."""
    if words.code != "contracts.common.faults":
        return words
    labelled = []
    for stored in words.arguments["faults"]:
        fault = Phrase(**stored) if isinstance(stored, dict) else stored
        field = label(fault.arguments["field"])
        labelled.append(Phrase(fault.code, fault.arguments | {"field": field}))
    return Phrase(words.code, {"faults": labelled})


def field_of(fault: Fault) -> str:
    """Returns the dotted path of the value at fault, such as `settings.quiet_ms`."""
    parts = [str(part) for part in fault["loc"] if part != "[key]"]
    if len(parts) > 1 and parts[0] in _PARTS_OF_A_REQUEST:
        del parts[0]
    return ".".join(parts)[:_MAX_FIELD_CHARS] or "body"


def cause_of(fault: Fault) -> Phrase:
    """Returns what is wrong with the value, as a clause with no full stop."""
    limits = fault.get("ctx", {})
    if isinstance(refusal := limits.get("error"), Invalid):
        return refusal.phrase
    match fault["type"]:
        case "missing":
            return phrase("contracts.common.cause.missing")
        case "extra_forbidden":
            return phrase("contracts.common.cause.unknown_field")
        case "less_than_equal":
            return phrase("contracts.common.cause.at_most", limit=limits["le"])
        case "less_than":
            return phrase("contracts.common.cause.less_than", limit=limits["lt"])
        case "greater_than_equal":
            return phrase("contracts.common.cause.at_least", limit=limits["ge"])
        case "greater_than":
            return phrase("contracts.common.cause.more_than", limit=limits["gt"])
        case "string_too_long":
            return phrase("contracts.common.cause.long_text", n=limits["max_length"])
        case "string_too_short" | "too_short" if limits["min_length"] == 1:
            return phrase("contracts.common.cause.empty")
        case "string_too_short":
            return phrase("contracts.common.cause.short_text", n=limits["min_length"])
        case "too_long":
            return phrase("contracts.common.cause.many_items", n=limits["max_length"])
        case "too_short":
            return phrase("contracts.common.cause.few_items", n=limits["min_length"])
        case "string_pattern_mismatch" if limits["pattern"] == TIME_OF_DAY_PATTERN:
            return phrase("contracts.common.cause.time_of_day")
        case "string_pattern_mismatch" if limits["pattern"] == HOURS_PATTERN:
            return phrase("contracts.common.cause.hours")
        case "string_pattern_mismatch":
            return phrase("contracts.common.cause.pattern", pattern=limits["pattern"])
        case "enum" | "literal_error":
            choices = limits["expected"].replace("' or '", "', '").split(", ")
            return phrase("contracts.common.cause.choice", choices=choices)
        case "timezone_aware":
            return phrase("contracts.common.cause.no_offset")
    return _wrong_type(fault)


def _wrong_type(fault: Fault) -> Phrase:
    match fault["type"].partition("_")[0]:
        case "int":
            return phrase("contracts.common.cause.integer")
        case "float" | "finite":
            return phrase("contracts.common.cause.number")
        case "bool":
            return phrase("contracts.common.cause.switch")
        case "string":
            return phrase("contracts.common.cause.text")
        case "list" | "tuple" | "set":
            return phrase("contracts.common.cause.list")
        case "dict" | "model":
            return phrase("contracts.common.cause.table")
        case "date":
            return phrase("contracts.common.cause.date")
        case "datetime":
            return phrase("contracts.common.cause.moment")
    return phrase("contracts.common.cause.other", detail=fault["msg"].removeprefix("Value error, "))
