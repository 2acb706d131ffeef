import asyncio
import gc
import os
import sys

import pytest
from hypothesis import settings

from yanshi_contracts.common.base import STATEFUL_SERVICES
from yanshi_runtime.database.migrate import upgrade_postgres
from yanshi_runtime.http import ports
from yanshi_testkit.data.real_events import record
from yanshi_testkit.fakes.gewe import FakeGewe
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.running.harness import real_nats, world_of
from yanshi_testkit.running.patience import lengthen_deadlines
from yanshi_testkit.running.product import Product
from yanshi_testkit.servers.postgres import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """Keeps bytecode, which many images forbid: each child would compile the product again."""
    sys.dont_write_bytecode = False
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # The default has the collector walk all that was imported, again and again.
    gc.set_threshold(50_000)
    Product.may_fork = True
    lengthen_deadlines()
    # A port is picked some time before it is opened, so no two workers pick from the same.
    if worker := os.environ.get("PYTEST_XDIST_WORKER"):
        workers = int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
        ports.PORTS = ports.PORTS[int(worker.removeprefix("gw")) % workers :: workers]


def pytest_collection_modifyitems(items):
    """Puts the slow tests first, so that the workers end together on quick ones."""
    items.sort(key=lambda item: ("unit" in item.path.parts, "system" not in item.path.parts))


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    asyncio.run(server.start())
    yield server
    asyncio.run(server.__aexit__())


def pytest_generate_tests(metafunc):
    """Runs a test that uses a database on both, unless it is marked for one."""
    test = metafunc.definition
    is_chosen = any("database" in mark.args[0] for mark in test.iter_markers("parametrize"))
    if "database" in metafunc.fixturenames and not is_chosen:
        both = ["sqlite", "postgres"]
        marked = [name for name in both if test.get_closest_marker(f"{name}_only")]
        metafunc.parametrize("database", marked or both)


@pytest.fixture
def postgres_if_needed(request, database):
    return request.getfixturevalue("postgres") if database == "postgres" else None


@pytest.fixture(scope="session")
def migrated_template(postgres):
    """The name of a database that has been through every revision."""
    return asyncio.run(migrate_template(postgres))


async def migrate_template(postgres):
    url = await postgres.create_database()
    for service in STATEFUL_SERVICES:
        await upgrade_postgres(url, service)
    return url.rpartition("/")[2]


@pytest.fixture
def template(request, database):
    """What a PostgreSQL database starts as: migrated for a service alone, and else empty."""
    if database == "postgres" and "world" in request.fixturenames:
        return request.getfixturevalue("migrated_template")
    return "template1"


@pytest.fixture
async def database_url(postgres_if_needed, template):
    return postgres_if_needed and await postgres_if_needed.create_database(template)


@pytest.fixture
async def nats(tmp_path):
    async with real_nats(tmp_path / "nats") as server:
        yield server


@pytest.fixture
async def gewe():
    async with FakeGewe() as fake:
        yield fake
    assert fake.problems == []


@pytest.fixture
async def model():
    async with ScriptedModel() as fake:
        yield fake


@pytest.fixture
def world(tmp_path, nats, database_url, gewe, model):
    """Settings that point at this test's own NATS, database and fakes."""
    return world_of(tmp_path, nats[0], gewe, model) | {"database_url": database_url}


@pytest.fixture(scope="session")
def real_events(tmp_path_factory):
    return asyncio.run(record(tmp_path_factory.mktemp("real_events")))
