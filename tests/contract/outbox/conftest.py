from datetime import timedelta
from unittest import mock

import pytest

from yanshi_contracts.common.base import Service
from yanshi_contracts.judge.turns import MayDescribe, MaySend, Permission
from yanshi_outbox import tables, wiring
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.waiting import eventually


class OutboxAlone(Alone):
    permission = Permission()
    asked = 0

    def __init__(self, real_events, *settings):
        super().__init__(Service.OUTBOX, *settings)
        self.real = real_events
        self.answer(MaySend, self._may_send)
        self.answer(MayDescribe, self._may_send)

    async def _may_send(self, _):
        self.asked += 1
        return self.permission

    async def start(self):
        with mock.patch.object(wiring, "wire", wraps=wiring.wire) as wire:
            await super().start()
        self._database = wire.call_args.args[0].database

    async def pass_time(self, seconds):
        """Moves the clock, unless a send is being worked on: a slow machine must not age it."""
        is_due = tables.sends.c.due_at <= self.clock.now()
        if not await self._database.read(lambda tx: tx.count(tables.sends, is_due)):
            self.clock.advance(seconds=seconds)

    async def sends(self):
        return await self.items("/accounts/main/sends")

    async def say(self, *bubbles, **fields):
        """One turn, and its last send once that is settled. Time passes quickly meanwhile."""
        turn = self.real.finished(*bubbles, opened_at=self.clock.now(), **fields)
        expires_at = self.clock.now() + timedelta(minutes=5)
        await self.publish(turn.model_copy(update={"expires_at": expires_at}))

        async def settled():
            *_, last = await self.items("/accounts/main/sends", run=turn.run)
            if not last["settled_at"]:
                await self.pass_time(2)
            return last["settled_at"] and last

        return await eventually(settled)

    async def causes(self):
        alerts = await self.items("/accounts/main/alerts")
        return [alert["cause"].partition(":")[0] for alert in alerts]

    async def states(self):
        return [send["state"] for send in await self.sends()]


@pytest.fixture
def account():
    """Settings of the account `main`, for a test to override."""
    return {}


@pytest.fixture
def settings():
    """Other settings, likewise."""
    return {}


@pytest.fixture
async def outbox(world, real_events, account, settings):
    async with OutboxAlone(
        real_events, world, {"accounts": {"main": account}}, settings
    ) as service:
        yield service
