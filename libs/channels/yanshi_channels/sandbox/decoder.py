"""The sandbox's callbacks, which are messages as the API lists them, and what is said in it."""

import secrets
from datetime import datetime
from typing import Any

from yanshi_channels.decoding.decoded import Decoded, DecodedItem, Me, quoting
from yanshi_channels.sandbox import group_by_id
from yanshi_channels.wechat.ids import is_automated
from yanshi_contracts.ingest.browsing import SandboxLine
from yanshi_contracts.ingest.messages import Joined, Kind, Message, short_form
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_runtime.errors import BadInput


def decode(payload: Any, me: Me) -> list[DecodedItem]:
    message = Message.model_validate(payload)
    decoded = Decoded(
        **message.model_dump(),
        in_group=group_by_id(message.chat) or payload.get("in_group", False),
        automated=is_automated(message.sender) or is_automated(message.chat),
        joined=_who_joined(message.text) if message.kind == Kind.JOIN else None,
    )
    return [decoded]


def _who_joined(text: str) -> Joined:
    # Imported here, since it brings an XML parser with it.
    from yanshi_channels.wechat.notices import who_joined

    return who_joined(text.removeprefix(short_form(Kind.JOIN)))


def said(saying: SandboxLine, chat: str, *, in_group: bool, me: str, at: datetime) -> Decoded:
    if chat == ACCOUNT_DEFAULTS:
        raise BadInput("channels.sandbox.not_a_chat")
    if in_group and not (saying.sender or saying.from_me):
        raise BadInput("channels.sandbox.no_speaker")
    sender = me if saying.from_me else saying.sender or chat
    return Decoded(
        **saying.model_dump(include={"text", "sender_name", "from_me", "mentions_me"}),
        **(quoting(saying.quotes) if saying.quotes else {}),
        id=saying.id or secrets.token_hex(8),
        chat=chat,
        in_group=in_group,
        sender=sender,
        automated=is_automated(sender) or is_automated(chat),
        at=at,
    )
