"""The sandbox's callbacks, which are messages as the API lists them."""

from typing import Any

from yanshi_contracts.messages import Message
from yanshi_ingest.decoders.decoded import Decoded, Finding, Me


def decode(payload: Any, me: Me) -> list[Finding]:
    return [Decoded(**Message.model_validate(payload).model_dump())]
