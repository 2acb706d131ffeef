import pytest

from yanshi_contracts.base import Service
from yanshi_contracts.turns import MaySend, Permission
from yanshi_testkit.harness import Alone


class OutboxAlone(Alone):
    permission = Permission()
    asked = 0

    def __init__(self, *settings):
        super().__init__(Service.OUTBOX, *settings)
        self.answer(MaySend, self._may_send)

    async def _may_send(self, _):
        self.asked += 1
        return self.permission

    async def sends(self):
        return await self.items("/accounts/main/sends")

    async def states(self):
        return [send["state"] for send in await self.sends()]


@pytest.fixture
def account():
    """Settings of the account `main`, for a test to override."""
    return {}


@pytest.fixture
async def outbox(world, account):
    async with OutboxAlone(world, {"accounts": {"main": account}}) as service:
        yield service
