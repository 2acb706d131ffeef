"""A chat's events as iCalendar, at a signed address, since calendars cannot send a token."""

import hmac
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, timedelta
from functools import partial
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from yanshi_contracts.common.words import phrase
from yanshi_responder.notebook import store as entries
from yanshi_responder.tables import EntryRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.http.auth import problem
from yanshi_runtime.settings.root import Settings

PREFIX = "/calendar/"

_KEEP_PAST = timedelta(days=90)
# A line holds 75 bytes at most, and a character takes up to four.
_FOLD_AFTER_CHARS = 18


def feed_path(settings: Settings, account: str, chat: str) -> str:
    query = {"account": account, "chat": chat, "key": _key(settings, account, chat)}
    return f"{PREFIX}events.ics?{urlencode(query)}"


@dataclass(frozen=True)
class CalendarFeed:
    settings: Settings
    clock: Clock
    database: Database

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        query = QueryParams(scope["query_string"])
        account, chat, key = (query.get(name, "") for name in ("account", "chat", "key"))
        response = problem(404, phrase("responder.notebook.no_calendar"))
        if hmac.compare_digest(key.encode(), _key(self.settings, account, chat).encode()):
            since = self.clock.now() - _KEEP_PAST
            read = partial(entries.current, account, chat, ["event"], since)
            events = await self.database.read(read)
            response = Response(_calendar(events), media_type="text/calendar")
        await response(scope, receive, send)


def _key(settings: Settings, account: str, chat: str) -> str:
    named = f"calendar\n{account}\n{chat}".encode()
    return hmac.digest(settings.required_admin_token().encode(), named, "sha256").hex()[:32]


def _calendar(events: Iterable[EntryRow]) -> str:
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Yanshi//Events//EN"]
    for event in events:
        times = {"DTSTAMP": event.at, "DTSTART": event.starts_at, "DTEND": event.ends_at}
        text = re.sub(r"[\x00-\x1f\x7f]+", r"\\n", re.sub(r"[\\;,]", r"\\\g<0>", event.text))
        pieces = re.findall(f".{{1,{_FOLD_AFTER_CHARS}}}", f"SUMMARY:{text}")
        lines += [
            "BEGIN:VEVENT",
            f"UID:{event.seq}-{int(event.at.timestamp())}@yanshi",
            *(f"{name}:{at.astimezone(UTC):%Y%m%dT%H%M%SZ}" for name, at in times.items() if at),
            "\r\n ".join(pieces),
            "END:VEVENT",
        ]
    return "\r\n".join([*lines, "END:VCALENDAR", ""])
