"""Personas in SQL, with every version that they have had."""

import json
from collections.abc import Collection
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import Select, bindparam, delete, func, select, update

from yanshi_contracts.judge.personas import Character, Persona, PersonaVersion
from yanshi_judge.tables import chats, personas
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import NotFound

_versions = personas.alias()
_IS_LATEST = (
    personas.c.version
    == (
        select(func.max(_versions.c.version)).where(_versions.c.name == personas.c.name)
    ).scalar_subquery()
)
LATEST: Select[*tuple[Any, ...]] = select(personas).where(_IS_LATEST)
_NAMED = (
    select(personas.c.name, personas.c.version, personas.c.character)
    .where(personas.c.name == bindparam("name"))
    .order_by(personas.c.version.desc())
    .limit(1)
)


def versions_of(name: str) -> Select[*tuple[Any, ...]]:
    return select(personas).filter_by(name=name)


def named(tx: Tx, name: str) -> Persona | None:
    row = tx.row(_NAMED, name=name)
    return None if row is None else _parsed(*row)


def required(tx: Tx, name: str) -> Persona:
    if (persona := named(tx, name)) is None:
        raise NotFound("judge.personas.unknown", name=name)
    return persona


def aliases_of(tx: Tx, names: Collection[str]) -> dict[str, tuple[str, ...]]:
    return {name: persona.aliases for name in names if (persona := named(tx, name))}


def put(tx: Tx, name: str, character: Character, now: datetime) -> Persona:
    """Stores a new version, unless the latest is the same."""
    tx.lock([name])
    earlier = named(tx, name)
    text = character.model_dump_json(include=set(Character.model_fields))
    if earlier is not None and earlier == _parsed(name, earlier.version, text):
        return earlier
    version = earlier.version + 1 if earlier else 1
    tx.insert_new(personas, [{"name": name, "version": version, "character": text, "at": now}])
    return _parsed(name, version, text)


def at_version(tx: Tx, name: str, version: int) -> Persona:
    text = tx.scalar(select(personas.c.character).filter_by(name=name, version=version))
    if text is None:
        raise NotFound("judge.personas.no_version", name=name, version=version)
    return _parsed(name, version, text)


def roll_back(tx: Tx, name: str, version: int, now: datetime) -> Persona:
    return put(tx, name, at_version(tx, name, version), now)


def chats_naming(tx: Tx, name: str) -> list[tuple[str, str]]:
    """Returns each account and chat whose own settings name this persona."""
    rows = tx.rows(select(chats.c.account, chats.c.chat, chats.c.own).where(chats.c.own != "{}"))
    return [
        (account, chat) for account, chat, own in rows if json.loads(own).get("persona") == name
    ]


def rename_all_versions(tx: Tx, old: str, new: str) -> None:
    tx.execute(update(personas).filter_by(name=old).values(name=new))


def delete_all_versions(tx: Tx, name: str) -> None:
    tx.execute(delete(personas).filter_by(name=name))


def from_row(character: str, **columns: Any) -> PersonaVersion:
    return PersonaVersion(**json.loads(character), **columns)


@lru_cache(maxsize=64)
def _parsed(name: str, version: int, character: str) -> Persona:
    return Persona(name=name, version=version, **json.loads(character))


def is_coach(tx: Tx, name: str | None) -> bool:
    persona = named(tx, name or "")
    return persona is not None and persona.routine is not None
