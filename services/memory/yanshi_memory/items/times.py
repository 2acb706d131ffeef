"""Items keep their times as milliseconds, as the index does."""

from datetime import datetime, timedelta

from yanshi_runtime.clock import LONG_AGO

_MILLISECOND = timedelta(milliseconds=1)


def to_ms(at: datetime) -> int:
    return (at - LONG_AGO) // _MILLISECOND


def from_ms(ms: int) -> datetime:
    return LONG_AGO + ms * _MILLISECOND
