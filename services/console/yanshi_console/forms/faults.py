"""What is wrong with a form, in the words that the form itself uses."""

from collections.abc import Mapping

from yanshi_console.forms.edits import CHANGED_MEANWHILE
from yanshi_contracts.common.faults import with_labels
from yanshi_contracts.common.words import Language, Phrase, phrase, say

FAULTS = "contracts.common.faults"
_FOR_PROGRAMMERS = {
    "contracts.common.cause.pattern": "console.site.fault.form",
    "contracts.common.cause.other": "console.site.fault.form",
    "contracts.common.cause.choice": "console.site.fault.choice",
    "contracts.common.cause.switch": "console.site.fault.choice",
}


def said_on_a_page(words: Phrase, language: Language, labels: Mapping[str, str]) -> str:
    """Says a phrase. A fault gets its field's label, and names no pattern or stored value."""
    if words.code == CHANGED_MEANWHILE:
        unnamed = say(language, "console.site.fault.some_field")
        fields = [labels.get(name, unnamed) for name in words.arguments["fields"]]
        return say(language, CHANGED_MEANWHILE, fields=fields)
    if words.code != FAULTS:
        return words.say(language)

    def label(field: str) -> str:
        parts = field.split(".")
        known = next((labels[part] for part in reversed(parts) if part in labels), None)
        if known is None:
            return say(language, "console.site.fault.some_field")
        if parts[-1].isdecimal():
            return say(language, "console.site.fault.item", label=known, n=int(parts[-1]) + 1)
        return known

    faults = [_plainly(fault) for fault in with_labels(words, label).arguments["faults"]]
    return say(language, FAULTS, faults=faults)


def _plainly(fault: Phrase) -> Phrase:
    cause = fault.arguments["cause"]
    code = cause["code"] if isinstance(cause, dict) else cause.code
    if code not in _FOR_PROGRAMMERS:
        return fault
    return Phrase(fault.code, fault.arguments | {"cause": phrase(_FOR_PROGRAMMERS[code])})
