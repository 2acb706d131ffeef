"""Items keep their times as milliseconds, as the index does. People have their zone."""

from datetime import datetime, timedelta

from yanshi_runtime.clock import LONG_AGO
from yanshi_runtime.service.context import ServiceContext

_MILLISECOND = timedelta(milliseconds=1)


def to_ms(at: datetime) -> int:
    return (at - LONG_AGO) // _MILLISECOND


def from_ms(ms: int) -> datetime:
    return LONG_AGO + ms * _MILLISECOND


def local_now(context: ServiceContext, account: str) -> datetime:
    return context.settings.local_time(account, context.clock.now())
