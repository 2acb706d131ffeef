"""Each table says whose words it holds, and the plain cases follow from that."""

import importlib
from datetime import UTC, datetime

import pytest
from alembic import command
from sqlalchemy import create_engine, text

from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_runtime.database.migrate import alembic_config, upgrade
from yanshi_runtime.database.tables import RuntimeRow
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import ListedByChat, Words
from yanshi_runtime.erasure.eraser import RUNTIME_TABLES
from yanshi_runtime.erasure.repeats import repeats
from yanshi_runtime.erasure.tombstones import Tombstones


def declarations_of(service):
    module = importlib.import_module(f"yanshi_{service}.erasure")
    return (*module.TABLES, *RUNTIME_TABLES)


@pytest.mark.parametrize("service", STATEFUL_SERVICES)
def test_every_table_declares_its_words_people_and_retention_or_that_it_has_none(service):
    own = importlib.import_module(f"yanshi_{service}.tables").Base.metadata.tables
    declared = [each for each in declarations_of(service) if not isinstance(each, ListedByChat)]

    assert {each.table.name for each in declared} == {*own, *RuntimeRow.metadata.tables}
    for words in (each for each in declared if isinstance(each, Words)):
        named = [
            *(words.text or ()),
            *words.people,
            words.expires_by,
            words.message,
            words.heard_at,
        ]
        assert set(filter(None, named)) <= set(words.table.c.keys()), words.table.name


@pytest.mark.parametrize(
    ("said", "original", "is_repeated"),
    [
        ("她说她确诊了", "我上周确诊了", True),
        ("门禁是８８２１", "密码 8821", True),
        ("She has Cancer.", "i have cancer", True),
        ("听说你怀孕啦", "怀孕", True),
        ("好的呀", "好的", False),
        ("I also think so", "Al", False),
        ("哈哈哈我也不知道", "哈哈哈你知道吗", False),
        ("thanks, that would be great", "would you? thanks", False),
        ("周末去爬山", "周末干什么", False),
    ],
)
def test_a_line_repeats_another_by_its_substance_and_not_by_small_talk(said, original, is_repeated):
    assert repeats(said, original) is is_repeated


def test_the_first_releases_tombstones_and_journalled_erasures_keep_their_meaning():
    with create_engine("sqlite://").begin() as connection:
        command.upgrade(alembic_config(Service.MEMORY, connection), "runtime_0001")
        for scope, person in (("main", "a"), ("main/forgotten", "b"), ("sandbox/me", "c")):
            row = f"('{scope}', '{person}', '2026-01-01 00:00:00.000000')"
            connection.execute(text(f"INSERT INTO tombstones VALUES {row}"))
        event = '{"account": "main/forgotten", "person": "b", "at": "2026-01-01T00:00:00Z"}'
        journalled = text("INSERT INTO journal VALUES (1, 'yanshi.event.person.erased.v1', :event)")
        connection.execute(journalled, {"event": event})

        upgrade(connection, Service.MEMORY)
        tombstones = Tombstones.load(Tx(connection))
        subject, payload = connection.execute(text("SELECT subject, payload FROM journal")).one()

    before = datetime(2025, 1, 1, tzinfo=UTC)
    assert set(tombstones.erased_at) == {("main", "a")}
    assert set(tombstones.or_forgotten.erased_at) == {("main", "a"), ("main", "b")}
    assert tombstones.covers("sandbox", ["c"], before, chat="me")
    assert not tombstones.covers("sandbox", ["c"], before, chat="you")
    act = WordsWithdrawn.model_validate_json(payload)
    assert (subject, act.kind, act.account) == (WordsWithdrawn.subject, Act.FORGET, "main")
