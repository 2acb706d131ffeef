"""The sandbox's callbacks, which are messages as the API lists them, and what is said in it."""

import secrets
from datetime import datetime
from typing import Any

from yanshi_contracts.browsing import Saying
from yanshi_contracts.messages import Message, is_group
from yanshi_contracts.personas import ACCOUNT_DEFAULTS
from yanshi_ingest.decoders.decoded import Decoded, Finding, Me, quoting
from yanshi_runtime.errors import BadInput


def decode(payload: Any, me: Me) -> list[Finding]:
    return [Decoded(**Message.model_validate(payload).model_dump())]


def said(saying: Saying, chat: str, *, me: str, at: datetime) -> Decoded:
    if chat == ACCOUNT_DEFAULTS:
        raise BadInput("`*` holds the account's defaults, and is not a chat.")
    if is_group(chat) and not (saying.sender or saying.from_me):
        raise BadInput("In a group, say who speaks: give `sender`, or `from_me`.")
    return Decoded(
        **saying.model_dump(include={"text", "sender_name", "from_me", "mentions_me"}),
        **(quoting(saying.quotes) if saying.quotes else {}),
        id=saying.id or secrets.token_hex(8),
        chat=chat,
        sender=me if saying.from_me else saying.sender or chat,
        at=at,
    )
