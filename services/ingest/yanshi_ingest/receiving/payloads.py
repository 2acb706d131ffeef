"""From the bytes of a callback or a frame to what it says, and to whom."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from yanshi_channels.decoding import decode
from yanshi_channels.decoding.decoded import DecodedItem, Me, Unreadable
from yanshi_ingest.receiving.logins import Logins
from yanshi_runtime.errors import BadInput
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import clean, parse_json

STRANGER = "its app id belongs to no account"
NOT_JSON = "not JSON"

_IN_JSON = r'((?:token|key|secret)\\*"\s*:\s*\\*")[^"\\]*'
_IN_FORM = r"""((?:token|\bkey|secret)=)[^&\s"'<\\]+"""
_TOKEN = re.compile(f"{_IN_JSON}|{_IN_FORM}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class DecodedPayload:
    account: str
    items: Sequence[DecodedItem]
    reason: str | None = None
    """Why some or all of it could not be read."""
    raw: str = ""
    """The payload less any token, if there is a `reason`."""


class PayloadDecoder:
    def __init__(self, settings: Settings, logins: Logins) -> None:
        self._accounts = settings.accounts
        self._logins = logins

    def read(
        self, hooked: str, body: bytes, payload: Any, self_id: str | None = None
    ) -> DecodedPayload:
        endpoint = self._accounts[hooked].endpoint
        name = hooked
        if callbacks := self._accounts[hooked].channel.callbacks:
            if (routed := self._logins.account_for(hooked, callbacks.app_id(payload))) is None:
                return self.unread(hooked, body, STRANGER)
            name = routed
        me = self._logins.me(name)
        items = decode(endpoint, payload, Me(self_id, me.name) if self_id else me)
        for each in items:
            if isinstance(each, Unreadable):
                return self.unread(name, body, str(each), items)
        return DecodedPayload(name, items)

    def read_text(self, account: str, text: str, self_id: str | None = None) -> DecodedPayload:
        body = text.encode()
        try:
            payload = parse_json(body)
        except BadInput:
            return self.unread(account, body, NOT_JSON)
        return self.read(account, body, payload, self_id)

    def unread(
        self, account: str, body: bytes, reason: str, items: Sequence[DecodedItem] = ()
    ) -> DecodedPayload:
        raw = _TOKEN.sub(r"\1\2", clean(body.decode(errors="replace")))
        if token := self._accounts[account].token:
            raw = raw.replace(token.get_secret_value(), "")
        return DecodedPayload(account, items, reason, raw)
