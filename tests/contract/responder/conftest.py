import pytest

from yanshi_contracts.base import Service
from yanshi_testkit.harness import Alone


@pytest.fixture
async def responder(world):
    async with Alone(Service.RESPONDER, world) as service:
        yield service
