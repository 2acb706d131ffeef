"""Memory's copy of which chats are switched on."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, bindparam, func, or_, select, update

from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS, Mode
from yanshi_contracts.judge.configured import ChatConfigured
from yanshi_memory.recall.audience import PUBLIC, chat_key_of
from yanshi_memory.tables import chats
from yanshi_runtime.database.transaction import Tx

_defaults = chats.alias("defaults")


def in_force(setting: str) -> ColumnElement[str]:
    """A chat's own setting, or else its account's."""
    default = select(_defaults.c[setting]).where(
        _defaults.c.account == chats.c.account, _defaults.c.chat == ACCOUNT_DEFAULTS
    )
    return func.coalesce(chats.c[setting], default.correlate(chats).scalar_subquery())


IS_ON = func.coalesce(in_force("mode"), Mode.OFF.value) != Mode.OFF.value
CHATS_ON = select(chats.c.id).where(or_(IS_ON, chats.c.chat == PUBLIC))
"""The chats whose items a model may see."""
_CHAT_IS_ON = CHATS_ON.where(chats.c.id == bindparam("chat_key"))
_BLOCKED = select(chats.c.blocked).where(chats.c.id.in_(bindparam("keys", expanding=True)))


def is_on(tx: Tx, chat_key: int) -> bool:
    return tx.row(_CHAT_IS_ON, chat_key=chat_key) is not None


def blocked_in(tx: Tx, account: str, chat: str) -> set[str]:
    keys = [chat_key_of(account, chat), chat_key_of(account, ACCOUNT_DEFAULTS)]
    return {person for (people,) in tx.rows(_BLOCKED, keys=keys) for person in people or ()}


def ensure(tx: Tx, account: str, chat: str) -> int:
    tx.lock([str(chat_key_of(account, chat))])
    tx.insert_new(chats, [{"id": chat_key_of(account, chat), "account": account, "chat": chat}])
    return chat_key_of(account, chat)


def keep_off(tx: Tx, keys: Collection[tuple[str, str]]) -> None:
    """Gives these chats the mode `off` if they have none, without waiting to hear so."""
    for account, chat in sorted(keys):
        its = update(chats).where(chats.c.id == ensure(tx, account, chat), chats.c.mode.is_(None))
        tx.execute(its.values(mode=Mode.OFF.value))


def configure(tx: Tx, change: ChatConfigured) -> Sequence[int]:
    """Returns the chats that this switched on."""
    tx.lock(["configure"])
    id = ensure(tx, change.account, change.chat)
    everywhere = change.chat == ACCOUNT_DEFAULTS
    affected = CHATS_ON.where(chats.c.account == change.account if everywhere else chats.c.id == id)
    before = set(tx.rows(affected))
    tx.execute(
        update(chats)
        .where(chats.c.id == id, chats.c.version < change.version)
        .values(
            change.model_dump(
                mode="json", include={"version", "mode", "persona", "blocked", "circle"}
            )
        )
    )
    return [row.id for row in tx.rows(affected) if row not in before]
