"""A stretch of a chat, read from the four services that each hold a part of it."""

import asyncio
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from yanshi_console.pages.chats.entries import Entry, arrange_entries
from yanshi_console.site.client import Api, path
from yanshi_console.site.names import read_names
from yanshi_console.site.parts import Down, part
from yanshi_contracts.ingest.browsing import Conversation
from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_contracts.judge.owner.approvals import HeldDraft
from yanshi_contracts.judge.turns import Run, Verdict
from yanshi_contracts.outbox.sends import Send

_LINES = 60
_MAX_RUNS = 200
_TURN = timedelta(minutes=5)
_ACTIVE_FOR = timedelta(seconds=30)


@dataclass(frozen=True)
class _TwinActivity:
    """What the twin made of the messages."""

    runs: list[Run] = field(default_factory=list)
    sends: list[Send] = field(default_factory=list)
    drafts: dict[str, list[str]] = field(default_factory=dict)
    draft_states: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Thread:
    account: str
    conversation: Conversation
    entries: list[Entry]
    quotable: dict[str, ListedMessage]
    draft_states: dict[str, str]
    """What became of each draft that was held for the owner, by its run."""
    missing: Down | None
    """Why the twin's part is not shown."""
    sizes: dict[str, int]
    """The bytes in each stored file, by its hash."""
    lost_its_place: bool = False
    """The message that was asked for is gone."""

    @property
    def is_active(self) -> bool:
        """Whether a message came just now, so that the page should update more often."""
        lines = self.conversation.items
        return bool(lines) and datetime.now(UTC) - lines[-1].at < _ACTIVE_FOR


async def read_thread(api: Api, account: str, chat: str, **where: str | None) -> Thread:
    address = path("accounts", account, "chats", chat, "conversation")
    conversation = await api.get(address, Conversation, limit=_LINES, **where)
    conversation = await _with_names(api, account, chat, conversation)
    quotable, sizes, activity = await asyncio.gather(
        _quotable(api, account, conversation.items),
        _sizes(api, account, conversation.items),
        part(_read_activity(api, account, conversation)),
    )
    missing, known = (activity, _TwinActivity()) if isinstance(activity, Down) else (None, activity)
    entries = arrange_entries(conversation, known.runs, known.sends, known.drafts)
    return Thread(account, conversation, entries, quotable, known.draft_states, missing, sizes)


async def _with_names(api: Api, account: str, chat: str, talk: Conversation) -> Conversation:
    """Names the senders of lines that came before their names were known."""
    nameless = {line.sender for line in talk.items if not (line.sender_name or line.from_me)}
    names = await read_names(api, account, nameless, chat)
    items = [
        line.model_copy(update={"sender_name": line.sender_name or names.get(line.sender, "")})
        for line in talk.items
    ]
    return talk.model_copy(update={"items": items})


async def _sizes(api: Api, account: str, lines: list[ListedMessage]) -> dict[str, int]:
    if not (media := [line.media for line in lines if line.media]):
        return {}
    address = path("accounts", account, "media-sizes")
    sizes = await part(api.get(address, dict[str, int], media=media))
    return {} if isinstance(sizes, Down) else sizes


async def _quotable(api: Api, account: str, lines: list[ListedMessage]) -> dict[str, ListedMessage]:
    known = {line.id: line for line in lines}
    if wanted := [line.quotes for line in lines if line.quotes and line.quotes not in known]:
        address = path("accounts", account, "messages")
        earlier = await api.items(address, ListedMessage, chat=lines[0].chat, id=wanted)
        known |= {line.id: line for line in earlier}
    return known


async def _read_activity(api: Api, account: str, conversation: Conversation) -> _TwinActivity:
    live = [line for line in conversation.items if not line.imported]
    if not live:
        return _TwinActivity()
    base, first = path("accounts", account), live[0]
    # Loose, since what is said once a day is dated from midnight.
    since = first.at - timedelta(days=2)
    until = live[-1].at + _TURN if conversation.has_later else None
    runs = await api.items(
        f"{base}/runs",
        Run,
        chat=first.chat,
        since=max(since, datetime.fromtimestamp(0, UTC)).isoformat(),
        until=until and until.isoformat(),
        order="newest",
        limit=_MAX_RUNS,
    )
    shown = {line.id for line in live}
    runs = [
        run
        for run in runs
        if not run.messages or run.messages[-1] in shown or run.opened_at > first.at - _TURN
    ]
    replying = [run for run in runs if run.verdict is Verdict.REPLY]
    drafted = [run.id for run in replying if run.outcome == "drafted"]
    spoken = [run.id for run in replying if run.outcome != "drafted"]
    sends = await api.items(f"{base}/sends", Send, run=spoken, limit=1000) if spoken else []
    drafts = await api.get(f"{base}/replies", dict[str, list[str]], run=drafted) if drafted else {}
    query = {"chat": first.chat, "order": "newest", "limit": 1000}
    held = await api.items(f"{base}/drafts", HeldDraft, **query) if drafted else []
    return _TwinActivity(runs[::-1], sends, drafts, {each.run: each.state for each in held})
