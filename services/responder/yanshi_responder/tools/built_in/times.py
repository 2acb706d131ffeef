"""Times as a model writes them, and as they are read back."""

from datetime import datetime
from zoneinfo import ZoneInfo

from yanshi_prompts.transcript import weekday_name
from yanshi_responder.tools.base import Call, ToolRefused

_MAX_YEARS_AHEAD = 10


def future_time(call: Call, written: str) -> datetime:
    """Returns the coming time that a model wrote, in the account's time zone."""
    zone, now = ZoneInfo(call.turn.snapshot.timezone), call.now
    try:
        at = datetime.fromisoformat(written)
    except ValueError:
        raise ToolRefused("responder.tools.built_in.bad_time") from None
    at = at if at.tzinfo else at.replace(tzinfo=zone)
    if at <= now or at.year > now.year + _MAX_YEARS_AHEAD:
        raise ToolRefused("responder.tools.built_in.time_out_of_range", n=_MAX_YEARS_AHEAD)
    return at.astimezone(zone)


def read_back(call: Call, at: datetime) -> str:
    snapshot = call.turn.snapshot
    at = at.astimezone(ZoneInfo(snapshot.timezone))
    return f"{at:%Y-%m-%d} {weekday_name(snapshot.language, at)} {at:%H:%M}"
