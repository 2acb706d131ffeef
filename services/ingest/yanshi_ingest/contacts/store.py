"""Names of people, groups and members. A chat is looked up only once it has spoken."""

from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta

from sqlalchemy import bindparam, delete, select

from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS, Contact, NamesLearnt, NamesWanted
from yanshi_ingest.tables import contacts
from yanshi_runtime.clock import Alarm
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.service.context import ServiceContext

ITSELF = ""
"""The `chat` of a row that names a person or a group, not a member."""

_GATHER_FOR = timedelta(seconds=1)
_ASK_AGAIN_AFTER = timedelta(hours=6)
_NAMES = select(contacts.c.chat, contacts.c.id, contacts.c.name).where(
    contacts.c.account == bindparam("account"),
    contacts.c.chat.in_(bindparam("chats", expanding=True)),
    contacts.c.id.in_(bindparam("people", expanding=True)),
    contacts.c.name != "",
)


def names(
    tx: Tx, account: str, speakers: Collection[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    """For each chat and person, what they are called there, or else anywhere."""
    chats, people = {ITSELF, *(chat for chat, _ in speakers)}, {id for _, id in speakers}
    rows = tx.rows(_NAMES, account=account, chats=list(chats), people=list(people))
    known = {(chat, id): name for chat, id, name in rows}
    return {key: known.get(key) or known.get((ITSELF, key[1]), "") for key in speakers}


def learn(tx: Tx, events: Sequence[NamesLearnt]) -> None:
    Tombstones.load(tx)
    for event in events:
        name(tx, event.account, event.chat)
        if event.members:
            _replace(tx, event.account, event.chat.id, event.members)


def name(tx: Tx, account: str, contact: Contact) -> None:
    if contact.name:
        _replace(tx, account, ITSELF, [contact], only=contact.id)


def _replace(
    tx: Tx, account: str, chat: str, named: Iterable[Contact], *, only: str | None = None
) -> None:
    # A name has no date, so that of someone who was erased is never kept again.
    erased = Tombstones.load(tx).erased_at
    rows = [
        {"account": account, "chat": chat}
        | {key: value[:MAX_NAME_CHARS] for key, value in vars(each).items()}
        for each in named
        if (account, each.id) not in erased
    ]
    here = delete(contacts).where(contacts.c.account == account, contacts.c.chat == chat)
    tx.execute(here if only is None else here.where(contacts.c.id == only))
    tx.insert_new(contacts, rows)


class Curiosity:
    """Asks for the names of chats a moment after they speak, off the path of any message."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._alarm = Alarm(context.clock)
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
        forgot_at = self._context.clock.now()
        while True:
            await self._alarm.wait(at_most=_ASK_AGAIN_AFTER)
            if abs(self._context.clock.now() - forgot_at) >= _ASK_AGAIN_AFTER:
                self._asked.clear()
                forgot_at = self._context.clock.now()
            await self._ask()

    async def _ask(self) -> None:
        wanted, self._wanted = self._wanted, {}
        events = [NamesWanted(account=a, chat=c, changed=new) for (a, c), new in wanted.items()]
        await self._context.database.write_when_up(
            lambda tx: self._context.journal.emit(tx, events)
        )
