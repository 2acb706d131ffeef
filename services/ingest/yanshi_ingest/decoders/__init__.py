"""A decoder for each endpoint: pure functions from a payload to what it says."""

import importlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, cast

from yanshi_ingest.decoders.decoded import MALFORMED, Finding, Me, Unreadable
from yanshi_runtime.logs import Log

Decoder = Callable[[Any, Me], Sequence[Finding]]

log = Log("yanshi.ingest")


def decode(endpoint: str, payload: Any, me: Me) -> Sequence[Finding]:
    """No payload raises. Noise, such as a ping, gives nothing."""
    try:
        return _decoder(endpoint)(payload, me)
    except Unreadable as error:
        return [error]
    except MALFORMED as error:
        # The fault may be the decoder's own.
        log.bug("payload.unread", error, endpoint=endpoint)
        return [Unreadable()]


@cache
def _decoder(endpoint: str) -> Decoder:
    return cast(Decoder, importlib.import_module(f"{__name__}.{endpoint}").decode)
