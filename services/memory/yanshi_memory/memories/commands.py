"""Commands from chats: anyone's about themselves, and the owner's about every memory."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from operator import attrgetter

from yanshi_contracts.common.words import say
from yanshi_contracts.memory.memories import MAX_MEMORY_CHARS, MemoryChange
from yanshi_contracts.memory.recall import (
    OWNER_COMMAND,
    PERSONAL_COMMAND,
    CommandAnswer,
    MemoryCommand,
)
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.items import erasure_store
from yanshi_memory.items.times import from_ms
from yanshi_memory.memories import store as memories
from yanshi_memory.memories.wording import recalled_text
from yanshi_memory.tables import MemoryRow
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.eraser import Withdraw
from yanshi_runtime.erasure.tombstones import together
from yanshi_runtime.errors import BadInput, NotFound
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import cut

MAX_LISTED = 10
MAX_QUOTED_CHARS = 100


class Commands:
    def __init__(
        self,
        settings: Settings,
        clock: Clock,
        database: Database,
        indexes: Indexes,
        withdraw: Withdraw,
        sweep: Callable[[list[str]], Awaitable[object]],
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._database = database
        self._indexes = indexes
        self._withdraw = withdraw
        self._sweep = sweep

    async def answer(self, command: MemoryCommand) -> CommandAnswer:
        """Carries out a command, and finishes any erasure that it began."""

        def carry_out(tx: Tx) -> CommandAnswer:
            self._indexes.changed(tx)
            now = self._settings.local_time(command.account, self._clock.now())
            if command.person is None:
                return _for_owner(tx, command, now, self._withdraw)
            return _for_person(tx, command, command.person, now, self._withdraw)

        answer = await self._database.write(carry_out)
        if command.person is not None:
            await self._sweep([command.person])
        return answer


def _for_person(
    tx: Tx, command: MemoryCommand, person: str, now: datetime, withdraw: Withdraw
) -> CommandAnswer:
    asked = PERSONAL_COMMAND.fullmatch(command.text.strip())
    if asked and asked["forget"]:
        withdraw(tx, [erasure_store.forgetting(command.account, person, now)])
        return CommandAnswer(text=_say("forgotten"))
    rows = memories.shown_to(tx, command.account, person)
    if not rows:
        return CommandAnswer(text=_say("nothing_about_you"))
    lines = _first_few([f"· {recalled_text(row)}" for row in rows])
    return _answer([_say("i_remember"), *lines, _say("how_to_forget")], rows)


def _for_owner(tx: Tx, command: MemoryCommand, now: datetime, withdraw: Withdraw) -> CommandAnswer:
    asked = OWNER_COMMAND.fullmatch(command.text.strip())
    if asked is None:
        return CommandAnswer(text=_say("usage"))
    accounts, verb, rest = (command.account, *command.also), asked["verb"], asked["rest"] or ""
    if verb == "记忆":
        return _list(tx, accounts, holding=rest)
    words = rest.split(maxsplit=1)
    id, text = words[0] if words else "", "".join(words[1:])
    account = memories.account_of(tx, accounts, id)
    if account is None:
        return CommandAnswer(text=_say("no_such_number") + _say("usage"))
    if verb == "记忆来源":
        return _sources(tx, memories.find(tx, account, id), now)
    if verb == "删记忆":
        withdraw(tx, erasure_store.deleting(tx, account, id, now))
        return CommandAnswer(text=_say("deleted", id=id))
    if verb != "改记忆":
        return _edit(tx, account, id, MemoryChange(public=verb == "公开记忆"), now)
    if not 0 < len(text) <= MAX_MEMORY_CHARS:
        return CommandAnswer(text=_say("bad_length", limit=MAX_MEMORY_CHARS) + _say("usage"))
    return _edit(tx, account, id, MemoryChange(text=text), now)


def _list(tx: Tx, accounts: Sequence[str], *, holding: str) -> CommandAnswer:
    limit = MAX_LISTED + 1
    found = [row for account in accounts for row in memories.latest(tx, account, holding, limit)]
    rows = sorted(found, key=attrgetter("seq"), reverse=True)[:limit]
    lines = _first_few([_with_id(row) for row in rows]) or [_say("none_found")]
    return _answer([*lines, _say("usage")], rows)


def _sources(tx: Tx, row: MemoryRow, now: datetime) -> CommandAnswer:
    [memory] = memories.with_sources(tx, [row])
    quotes = [
        _say(
            "quote",
            at=f"{source.at.astimezone(now.tzinfo):%m-%d %H:%M}",
            name=source.sender_name,
            text=cut(source.text, MAX_QUOTED_CHARS),
        )
        for source in memory.sources[:MAX_LISTED]
    ]
    return _answer([_with_id(row), *quotes], [row])


def _edit(tx: Tx, account: str, id: str, change: MemoryChange, now: datetime) -> CommandAnswer:
    try:
        row = memories.find(tx, account, memories.edit(tx, account, id, change, now))
    except NotFound:
        return CommandAnswer(text=_say("no_such_number") + _say("usage"))
    except BadInput:
        return CommandAnswer(text=_say("only_delete"))
    return _answer([_say("saved", memory=_with_id(row))], [row])


def _with_id(row: MemoryRow) -> str:
    line = f"{row.id} {recalled_text(row)}"
    return _say("public", memory=line) if row.public else line


def _first_few(lines: list[str]) -> list[str]:
    if len(lines) <= MAX_LISTED:
        return lines
    return [*lines[:MAX_LISTED], _say("there_are_more")]


def _say(key: str, **arguments: object) -> str:
    """Returns a text of these commands, in the language of their verbs."""
    return say("zh", f"memory.memories.command.{key}", **arguments)


def _answer(lines: list[str], rows: Sequence[MemoryRow]) -> CommandAnswer:
    people = together(*(dict.fromkeys(row.people, from_ms(row.heard_ms)) for row in rows))
    return CommandAnswer(text="\n".join(lines), people=people)
