"""Reads the inbox, a day, a chat, or a search of all chats."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.lines import FindLines, FoundLine
from yanshi_contracts.ingest.lookups import FindChats, FindNames
from yanshi_contracts.judge.owner.inbox import ItemKind
from yanshi_contracts.judge.owner.reading import ReadChats, Reading, ReadingQuery, View
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.inbox import store as inbox
from yanshi_judge.inbox.showing import ItemViews, Names, called
from yanshi_judge.reading.digest import ActiveChat, active_chats
from yanshi_judge.reading.scope import Scope
from yanshi_judge.reading.sections import sections_of
from yanshi_judge.reading.text import Findings, Section, written
from yanshi_judge.tables import InboxItemRow
from yanshi_prompts.transcript import as_data
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.settings.root import Settings

_ITEMS = 30
_LINES = 40
_CHATS_OF_A_NAME = 3
_MAX_WORDS = 8
_HITS_AT_ONCE = 200
_SEARCH_ROUNDS = 20
_INGEST_WITHIN_S = 5
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Reader:
    settings: Settings
    clock: Clock
    database: Database
    bus: Bus
    views: ItemViews

    async def read_for_chat(self, asked: ReadChats) -> Reading:
        """Reads the accounts whose owner's chat asks. Any other chat has none."""
        settings, key = self.settings, (asked.account, asked.chat)
        accounts = [name for name in settings.accounts if settings.owner_chat_of(name) == key]
        return await self.read(accounts, asked.view, asked.query)

    async def read(self, accounts: Sequence[str], view: View, query: ReadingQuery) -> Reading:
        ways = {
            View.INBOX: self._inbox,
            View.DIGEST: self._digest,
            View.CHAT: self._chat,
            View.SEARCH: self._search,
        }
        found = await ways[view](accounts, query)
        if not (found.sections or found.notes):
            found = Findings(notes=[phrase(f"judge.reading.nothing.{view}")])
        return written(found, query)

    async def _inbox(self, accounts: Sequence[str], _: ReadingQuery) -> Findings:
        def newest(tx: Tx) -> list[InboxItemRow]:
            urgent = inbox.newest_open(tx, accounts, [ItemKind.URGENT], _ITEMS)
            lesser = set(ItemKind) - {ItemKind.URGENT}
            return [*urgent, *inbox.newest_open(tx, accounts, lesser, _ITEMS + 1)]

        def sections(tx: Tx) -> list[Section]:
            scope = Scope(self.settings, tx)
            readable = filter(scope.has_item, items[:_ITEMS])
            return [self._item_section(tx, item, names) for item in readable]

        items = await self.database.read(newest)
        names = await self.views.names(items)
        notes = [phrase("judge.reading.more_items")] if len(items) > _ITEMS else []
        return Findings(await self.database.read(sections), notes)

    def _item_section(self, tx: Tx, item: InboxItemRow, names: Names) -> Section:
        shown = self.views.shown(tx, item, names)
        if (item.account, item.chat) in self.settings.owner_chats():
            shown = shown.model_copy(update={"since": ()})
        lines, bubbles = (*shown.lines, *shown.since), shown.draft.bubbles if shown.draft else ()
        words = as_data("\n".join(each.written for each in bubbles) or shown.detail)
        heard_at = min([item.heard_at, *(line.at for line in lines)])
        return Section(
            heading=shown.title,
            chat_name=called(shown.chat_name, in_group=shown.in_group),
            zone=self._zone(item.account),
            lines=lines,
            people=dict.fromkeys(self.views.people_in(tx, [item], [shown]), heard_at),
            footer=phrase("judge.reading.words", text=words) if words else None,
        )

    async def _digest(self, accounts: Sequence[str], query: ReadingQuery) -> Findings:
        sections, notes = [], []
        for account in accounts:
            today = self.settings.local_time(account, self.clock.now()).date()
            since = self._start_of(account, query.day or today)
            active, more = await self.database.read(partial(self._active, account, since))
            found = await self._sections(account, [line for each in active for line in each.lines])
            for each in active:
                if section := found.get(each.chat):
                    code = "judge.reading.called" if each.addressed else "judge.reading.wrote"
                    heading = phrase(code, who=section.heading, n=each.said, calls=each.addressed)
                    sections.append(replace(section, heading=heading))
            if more:
                notes.append(phrase("judge.reading.more_chats", n=more))
        return Findings(sections, notes)

    def _active(self, account: str, since: datetime, tx: Tx) -> tuple[list[ActiveChat], int]:
        return active_chats(tx, Scope(self.settings, tx), account, since, since + _DAY)

    async def _chat(self, accounts: Sequence[str], query: ReadingQuery) -> Findings:
        keys = await self._chats_called(accounts, query.chat) if query.chat else []
        if not keys:
            return Findings(notes=[phrase("judge.reading.no_such_chat")])
        sections: list[Section] = []
        for account, chat in keys:
            before = self._start_of(account, query.day + _DAY) if query.day else None
            latest = FindLines(account=account, chat=chat, limit=_LINES, before=before)
            found = await self.bus.ask(latest, timeout_s=_INGEST_WITHIN_S)
            lines = await self.database.read(partial(self._readable, account, found.items))
            sections += (await self._sections(account, lines)).values()
        return Findings(sections)

    async def _search(self, accounts: Sequence[str], query: ReadingQuery) -> Findings:
        words = tuple((query.words or "").split())
        if not 0 < len(words) <= _MAX_WORDS:
            return Findings(notes=[phrase("judge.reading.needs_words", n=_MAX_WORDS)])
        places: Sequence[tuple[str, str | None]] = [(account, None) for account in accounts]
        if query.chat and not (places := await self._chats_called(accounts, query.chat)):
            return Findings(notes=[phrase("judge.reading.no_such_chat")])
        sections: list[Section] = []
        is_whole = True
        for account, chat in places:
            asked = FindLines(account=account, chat=chat, words=words, limit=_HITS_AT_ONCE)
            hits, reached_the_end = await self._hits(asked)
            sections += (await self._sections(account, hits)).values()
            is_whole &= reached_the_end
        return Findings(sections, [] if is_whole else [phrase("judge.reading.partial")])

    async def _hits(self, asked: FindLines) -> tuple[list[FoundLine], bool]:
        """Returns a search's latest readable lines, and whether there are no others."""
        hits: list[FoundLine] = []
        for _ in range(_SEARCH_ROUNDS):
            found = await self.bus.ask(asked, timeout_s=_INGEST_WITHIN_S)
            hits += await self.database.read(partial(self._readable, asked.account, found.items))
            if found.below is None or len(hits) > _LINES:
                break
            asked = asked.model_copy(update={"below": found.below})
        return hits[:_LINES], found.below is None and len(hits) <= _LINES

    async def _chats_called(self, accounts: Sequence[str], name: str) -> list[ChatKey]:
        """Returns the readable chats that a name fits. One that is off seems not to exist."""
        asked = FindChats(accounts=tuple(accounts), name=name)
        found = await self.bus.ask(asked, timeout_s=_INGEST_WITHIN_S)
        keys = [(each.account, each.id) for each in found.items]
        readable = await self.database.read(
            lambda tx: list(filter(Scope(self.settings, tx).has_chat, keys))
        )
        return readable[:_CHATS_OF_A_NAME]

    def _readable(self, account: str, lines: Collection[FoundLine], tx: Tx) -> list[FoundLine]:
        return Scope(self.settings, tx).lines(account, lines)

    async def _sections(self, account: str, lines: Sequence[FoundLine]) -> dict[str, Section]:
        """Returns a section for each chat of these lines, which are given the latest first."""
        ids = {id for line in lines for id in (line.chat, line.sender)}
        asked = FindNames(account=account, ids=tuple(ids))
        found = await self.bus.ask(asked, timeout_s=_INGEST_WITHIN_S)
        names, zone = {each.id: each for each in found.items}, self._zone(account)
        return await self.database.read(
            lambda tx: sections_of(Scope(self.settings, tx), account, zone, lines, names)
        )

    def _zone(self, account: str) -> ZoneInfo:
        return ZoneInfo(self.settings.account(account).timezone)

    def _start_of(self, account: str, day: date) -> datetime:
        return datetime.combine(day, time(), self._zone(account))
