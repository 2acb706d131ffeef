"""What model calls have cost, by day, chat and role."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime

from sqlalchemy import BigInteger, bindparam, case, func, select, update

from yanshi_contracts.common.model_calls import ChatUsage, TokensSpent, Usage
from yanshi_contracts.judge.chats import ACCOUNT_DEFAULTS
from yanshi_judge.tables import chats, usage
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import listed_chat
from yanshi_runtime.erasure.tombstones import hold_off_erasure
from yanshi_runtime.settings.root import Settings

_DAY = bindparam("day", type_=chats.c.spent_on.type)
_TOKENS = bindparam("tokens", type_=BigInteger)
_SPEND = (
    update(chats)
    .where(chats.c.account == bindparam("of_account"), chats.c.chat == bindparam("of_chat"))
    .where(func.coalesce(chats.c.spent_on, _DAY) <= _DAY)
    .values(spent_on=_DAY, spent=case((chats.c.spent_on == _DAY, chats.c.spent), else_=0) + _TOKENS)
)
_COUNTED = ("day", "account", "chat", "role", "prompt_tokens", "completion_tokens")


def day_of(settings: Settings, account: str, at: datetime) -> date:
    return settings.local_time(account, at).date()


def record(settings: Settings, tx: Tx, spendings: Sequence[TokensSpent]) -> None:
    """Adds up what was spent. Call it last: it locks the account's row, which all chats share."""
    hold_off_erasure(tx)
    rows = [
        {"day": day_of(settings, each.account, each.at), "account": each.account}
        | {"key": each.key, "chat": listed_chat(tx, each.account, each.chat, each.at)}
        | vars(spent)
        for each in spendings
        for spent in each.usage
    ]
    totals = Counter[tuple[str, str, date]]()
    for day, account, chat, role, read, written in tx.insert_new(usage, rows, *_COUNTED):
        if role == "embedding":
            # Memory keeps that budget, so that indexing a long history silences no chat.
            continue
        for spender in {chat, ACCOUNT_DEFAULTS}:
            totals[account, spender, day] += read + written
    if totals:
        # In one order everywhere, so that replicas do not deadlock.
        spenders = sorted(totals, key=lambda key: (key[1] == ACCOUNT_DEFAULTS, key))
        tx.insert_new(chats, [{"account": account, "chat": chat} for account, chat, _ in spenders])
        changes = [
            {"of_account": key[0], "of_chat": key[1], "day": key[2], "tokens": totals[key]}
            for key in spenders
        ]
        tx.execute(_SPEND, changes)


def on_day(
    tx: Tx, account: str, day: date, chat: str | None, *, by_chat: bool = True
) -> list[ChatUsage]:
    by = (usage.c.chat, usage.c.role) if by_chat else (usage.c.role,)
    sums = (func.sum(usage.c[name]).label(name) for name in Usage.model_fields if name != "role")
    query = select(*by, *sums).filter_by(day=day, account=account).group_by(*by).order_by(*by)
    rows = tx.rows(query.filter_by(chat=chat) if chat else query)
    return [
        ChatUsage(day=day, **{"chat": chat or ACCOUNT_DEFAULTS, **row._mapping}) for row in rows
    ]
