"""The outbox's copy of which chats are switched on. One that it has not heard of is off."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, Mode
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_outbox.tables import chats
from yanshi_runtime.database.transaction import Tx

_MODES = select(chats.c.chat, chats.c.mode).where(
    chats.c.account == bindparam("account"), chats.c.chat.in_(bindparam("chats", expanding=True))
)


def configure(tx: Tx, changes: Sequence[ChatConfigured]) -> None:
    tx.insert_new(chats, [{"account": each.account, "chat": each.chat} for each in changes])
    for change in changes:
        older = update(chats).where(
            chats.c.account == change.account,
            chats.c.chat == change.chat,
            chats.c.version < change.version,
        )
        tx.execute(older.values(version=change.version, mode=change.mode))


def switched_on(tx: Tx, account: str, among: set[str], starting_off: set[str]) -> set[str]:
    """Returns the chats that are on. Those in `starting_off` take no mode from `*`."""
    rows = tx.rows(_MODES, account=account, chats=[ACCOUNT_DEFAULTS, *among])
    modes = dict.fromkeys(starting_off, Mode.OFF) | {chat: mode for chat, mode in rows if mode}
    default = modes.get(ACCOUNT_DEFAULTS, Mode.OFF)
    return {chat for chat in among if modes.get(chat, default) != Mode.OFF}
