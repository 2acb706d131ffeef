"""A decoder for each endpoint: pure functions from a payload to what it says."""

import importlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, cast

from yanshi_ingest.decoders.decoded import MALFORMED, Finding, Me, Unreadable

Decoder = Callable[[Any, Me], Sequence[Finding]]


def decode(endpoint: str, payload: Any, me: Me) -> Sequence[Finding]:
    """No payload raises. Noise, such as a ping, gives nothing."""
    try:
        return _decoder(endpoint)(payload, me)
    except Unreadable as error:
        return [error]
    except MALFORMED:
        return [Unreadable()]


@cache
def _decoder(endpoint: str) -> Decoder:
    return cast(Decoder, importlib.import_module(f"{__name__}.{endpoint}").decode)
