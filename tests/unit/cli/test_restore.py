"""Which login a restore keeps, and what else it takes over."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from sqlalchemy import select

from yanshi_channels.driving.login import LoginRecord
from yanshi_contracts.common.base import Service
from yanshi_ingest.receiving.logins import Logins
from yanshi_ingest.tables import logins
from yanshi_outbox.restore import on_restore
from yanshi_outbox.tables import attempts, sockets
from yanshi_outbox.tables import logins as sessions
from yanshi_runtime.database.migrate import upgrade_sqlite
from yanshi_runtime.database.sqlite.database import sqlite_engine
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.restore import Restore
from yanshi_runtime.settings.root import Settings

NOW = datetime(2026, 5, 1, tzinfo=UTC)
DAY = timedelta(days=1)
OLD = LoginRecord(app_id="old", logged_in_at=NOW - DAY)
NEW = LoginRecord(app_id="new", logged_in_at=NOW)
STOPPED = OLD.model_copy(update={"stopped_until": NOW + DAY})


@pytest.fixture
def opened(tmp_path):
    def open_one(name, service=Service.OUTBOX):
        upgrade_sqlite(tmp_path / name, service)
        return Tx(stack.enter_context(sqlite_engine(tmp_path / name).begin()))

    with ExitStack() as stack:
        yield open_one


@pytest.mark.parametrize(
    ("backed_up", "replaced", "kept", "cursor"),
    [
        (OLD, NEW, NEW, ""),
        (NEW, OLD, NEW, "c"),
        (OLD, STOPPED, STOPPED, "c"),
        (
            LoginRecord(app_id="unscanned"),
            LoginRecord(problem="a new install"),
            LoginRecord(app_id="unscanned"),
            "c",
        ),
    ],
)
def test_the_newer_login_wins_and_the_caps_go_on(opened, backed_up, replaced, kept, cursor):
    backup, present = opened("backup"), opened("present")
    for tx, state in ((backup, backed_up), (present, replaced)):
        tx.upsert(sessions, [{"account": "main", "state": state.model_dump(mode="json")}])
    backup.insert_new(sockets, [{"id": "main", "cursor": "c"}])
    present.insert_new(attempts, [{"send": "s", "account": "main", "chat": "a", "at": NOW}])

    on_restore(backup, lambda query: query(present), Restore(paused=False, horizon=NOW))

    assert LoginRecord.model_validate(backup.scalar(select(sessions.c.state))) == kept
    assert backup.scalar(select(sockets.c.cursor)) == cursor
    assert backup.count(attempts) == 1


@pytest.mark.parametrize(("restored_ago", "alerts"), [(timedelta(minutes=1), 0), (2 * DAY, 1)])
def test_the_age_of_a_backup_is_not_a_silent_login(opened, restored_ago, alerts):
    tx, emitted = opened("ingest", Service.INGEST), []
    tx.upsert(logins, [{"account": "main", "heard_at": NOW - 7 * DAY}])
    settings = Settings(accounts={"main": {"endpoint": "gewe"}})
    journal = SimpleNamespace(emit=lambda _, events: emitted.extend(events))

    Logins(settings, Mock(), journal).alert_of_silence(tx, NOW, NOW - restored_ago)

    assert len(emitted) == alerts
