"""The statements about the owner, in SQL."""

import hashlib
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, delete, or_, select, update

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.judge.owner.about import MAX_STATEMENTS, Statement, StatementBody
from yanshi_judge.tables import statements
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput

_s = statements.c
_SHOWN = select(_s.seq, _s.name, _s.text, _s.chats, _s.until, _s.at)
_IN_FORCE = (
    select(_s.text, _s.chats, _s.until)
    .where(_s.account == bindparam("account"), or_(_s.until.is_(None), _s.until > bindparam("now")))
    .order_by(_s.seq)
)


class InForce(NamedTuple):
    text: str
    chats: list[str]
    until: datetime | None


class Source(NamedTuple):
    """The line of the owner's chat that made a statement."""

    account: str
    chat: str
    message: str
    sender: str


def in_force(tx: Tx, account: str, now: datetime) -> Sequence[InForce]:
    """Returns the account's statements that have not ended, oldest first."""
    return tx.rows_as(InForce, _IN_FORCE, account=account, now=now)


def listing(account: str) -> Select[*tuple[Any, ...]]:
    return _SHOWN.where(_s.account == account)


def all_of(tx: Tx, account: str) -> list[Statement]:
    """Returns the account's statements, oldest first, with those that have ended."""
    return [Statement(**row._mapping) for row in tx.rows(listing(account).order_by(_s.seq))]


def rename_in_audiences(tx: Tx, account: str, old: str, new: str) -> None:
    """Puts a chat's new id in place of its old one, in each audience that names it."""
    for each in all_of(tx, account):
        if old in each.chats:
            chats = [new if chat == old else chat for chat in each.chats]
            tx.execute(
                update(statements).filter_by(account=account, name=each.name).values(chats=chats)
            )


def lock(tx: Tx, accounts: Collection[str]) -> None:
    tx.lock(f"about:{account}" for account in accounts)


def put(
    tx: Tx,
    account: str,
    name: str,
    body: StatementBody,
    now: datetime,
    source: Source | None = None,
) -> Statement:
    """Makes or replaces a statement. At the limit, those that have ended make room."""
    lock(tx, [account])
    if not has_room(tx, account, name, now):
        raise BadInput("judge.about.too_many", n=MAX_STATEMENTS)
    if tx.count(statements, _s.account == account, _s.name != name) >= MAX_STATEMENTS:
        tx.execute(delete(statements).where(_s.account == account, _s.until <= now))
    chats = list(dict.fromkeys(body.chats))
    row = {"name": name, "text": body.text, "chats": chats, "until": body.until, "at": now}
    said = {"said_by": source and source.sender, "said_in": source and _line_key(*source[:3])}
    remove(tx, account, name)
    tx.insert_new(statements, [{"account": account, **row, **said}])
    return Statement.model_validate(row)


def has_room(tx: Tx, account: str, name: str, now: datetime) -> bool:
    others = (_s.account == account, _s.name != name, or_(_s.until.is_(None), _s.until > now))
    return tx.count(statements, *others) < MAX_STATEMENTS


def set_audience(tx: Tx, account: str, name: str, chats: Sequence[str]) -> None:
    tx.execute(update(statements).filter_by(account=account, name=name).values(chats=list(chats)))


def remove(tx: Tx, account: str, name: str) -> Statement | None:
    """Deletes a statement, and returns it as it was."""
    row = tx.row(listing(account).where(_s.name == name))
    tx.execute(delete(statements).filter_by(account=account, name=name))
    return None if row is None else Statement(**row._mapping)


def withdraw(tx: Tx, act: WordsWithdrawn) -> None:
    """Drops what a revoked line stated, or takes an erased person out of every audience."""
    if act.kind is Act.REVOKE:
        said_in = _line_key(act.account, act.chat, act.message)
        tx.execute(delete(statements).where(_s.said_in == said_in))
    elif act.erases_person:
        for each in all_of(tx, act.account):
            if act.person in each.chats:
                others = [chat for chat in each.chats if chat != act.person]
                set_audience(tx, act.account, each.name, others)


def _line_key(account: str, chat: str, message: str) -> str:
    return hashlib.blake2s(f"{account}\n{chat}\n{message}".encode(), digest_size=16).hexdigest()
