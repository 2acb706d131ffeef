"""Runs a channel's decoder: a pure function from a payload to what it says."""

import importlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, cast

from yanshi_channels.decoding.decoded import MALFORMED, DecodedItem, Me, Unreadable, misread

Decoder = Callable[[Any, Me], Sequence[DecodedItem]]


def decode(endpoint: str, payload: Any, me: Me) -> Sequence[DecodedItem]:
    """Returns what a payload says, and never raises. Noise, such as a ping, gives nothing."""
    try:
        return _decoder(endpoint)(payload, me)
    except Unreadable as error:
        return [error]
    except MALFORMED as error:
        return [misread(error)]


@cache
def _decoder(endpoint: str) -> Decoder:
    return cast(Decoder, importlib.import_module(f"yanshi_channels.{endpoint}.decoder").decode)
