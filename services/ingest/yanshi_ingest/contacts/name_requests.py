"""Asks the outbox for the names of chats. A chat is looked up only once it has spoken."""

from datetime import timedelta

from yanshi_contracts.ingest.contacts import NamesWanted
from yanshi_runtime.clock import Alarm, Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.messaging.journal import Journal

_GATHER_FOR = timedelta(seconds=1)
_ASK_AGAIN_AFTER = timedelta(hours=6)


class NameRequests:
    """Asks for the names of chats a moment after they speak, off the path of any message."""

    def __init__(self, database: Database, clock: Clock, journal: Journal) -> None:
        self._database = database
        self._clock = clock
        self._journal = journal
        self._alarm = Alarm(clock)
        self._asked: set[tuple[str, str]] = set()
        self._wanted: dict[tuple[str, str], bool] = {}

    def heard(self, chats: set[tuple[str, str]]) -> None:
        if new := chats - self._asked:
            self._asked |= new
            self._wanted = dict.fromkeys(new, False) | self._wanted
            self._alarm.set_in(_GATHER_FOR)

    def changed(self, account: str, chat: str) -> None:
        self._wanted[account, chat] = True
        self._alarm.set_in(_GATHER_FOR)

    async def run(self) -> None:
        forgot_at = self._clock.now()
        while True:
            await self._alarm.wait(at_most=_ASK_AGAIN_AFTER)
            if abs(self._clock.now() - forgot_at) >= _ASK_AGAIN_AFTER:
                self._asked.clear()
                forgot_at = self._clock.now()
            await self._ask()

    async def _ask(self) -> None:
        wanted, self._wanted = self._wanted, {}
        events = [NamesWanted(account=a, chat=c, changed=new) for (a, c), new in wanted.items()]
        await self._database.write_when_up(lambda tx: self._journal.emit(tx, events))
