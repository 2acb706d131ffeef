import pytest

from yanshi_contracts.common.base import Service
from yanshi_testkit.running.harness import Alone


@pytest.fixture
async def responder(world):
    async with Alone(Service.RESPONDER, world) as service:
        yield service
