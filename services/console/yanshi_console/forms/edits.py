"""Which fields of a form were edited, so that a tab left open cannot undo newer work.

The form holds `ui.shown(typed, values)`, with the values that it was filled from.
"""

import hashlib
from collections.abc import Mapping

from pydantic_core import to_json
from starlette.datastructures import FormData

from yanshi_contracts.common.words import phrase
from yanshi_runtime.errors import BadInput

CHANGED_MEANWHILE = "console.site.changed_meanwhile"


def digests(values: Mapping[str, object]) -> str:
    """Returns a word for each field, which changes when the field's value does."""
    return " ".join(_digest(name, value) for name, value in values.items())


def edited_fields(
    form: FormData, typed: Mapping[str, object], stored: Mapping[str, object]
) -> set[str]:
    """Returns the fields to write: those typed over what was shown, and unlike what is stored.

    A field that was also changed elsewhere is refused once, and a second save overwrites it.
    """
    shown = str(form.get("_shown", "")).split()
    known = shown + str(form.get("_warned", "")).split()
    edited = {
        name
        for name, value in typed.items()
        if _digest(name, value) not in shown and value != stored.get(name)
    }
    if clashes := sorted(name for name in edited if _digest(name, stored.get(name)) not in known):
        raise BadInput(phrase(CHANGED_MEANWHILE, fields=clashes))
    return edited


def _digest(name: str, value: object) -> str:
    return hashlib.blake2s(to_json([name, value]), digest_size=6).hexdigest()
