"""The forms that were sent lately, so that a second tap gets the first one's answer."""

import asyncio
import hashlib
from dataclasses import dataclass, field

from starlette.datastructures import FormData
from starlette.responses import Response

_REMEMBERED = 256


@dataclass
class SentForm:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while the form's route runs."""
    answer: Response | None = None
    """Set once the form has succeeded. One that failed may be sent again."""


class AlreadySent(Exception):
    def __init__(self, answer: Response) -> None:
        self.answer = answer


class SentForms:
    def __init__(self) -> None:
        self._forms: dict[bytes, SentForm] = {}

    def record_of(self, action: str, form: FormData) -> SentForm:
        """Returns one record for all that come from one showing of a form, with the same fields."""
        if "_once" not in form:
            return SentForm()
        key = hashlib.sha256(repr((action, form.multi_items())).encode()).digest()
        record = self._forms.setdefault(key, SentForm())
        if len(self._forms) > _REMEMBERED:
            del self._forms[next(iter(self._forms))]
        return record
