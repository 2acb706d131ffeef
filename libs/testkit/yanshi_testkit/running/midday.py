"""Puts a twin where it is about noon now, so that no test depends on the hour at which it runs.

Else the diary at 23:00, midnight, the end of the working day or a schedule could fall inside it.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from yanshi_testkit.running.product import merged

# Never UTC itself, which would hide a time that was left unconverted.
_HOURS_AHEAD = 12 - datetime.now(UTC).hour or 1
ZONE = ZoneInfo(f"Etc/GMT{-_HOURS_AHEAD:+}")


def at_midday(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the settings with `main`, and each account that keeps a diary, in `ZONE`."""
    with_diary = [name for name, own in settings.get("accounts", {}).items() if "owner_chat" in own]
    zones = {name: {"timezone": ZONE.key} for name in ("main", *with_diary)}
    return merged(settings, {"accounts": zones})
