"""Any order of replies, faults, refusals, lost leases and restarts keeps the rules of sending."""

import asyncio
import itertools
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from yanshi_contracts.common.base import Service
from yanshi_contracts.judge.turns import MaySend, Permission
from yanshi_runtime.database.opening import sqlite_path
from yanshi_testkit.data.samples import finished
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.waiting import eventually

FINAL = {"sent", "failed", "unknown"}
numbers = itertools.count()


class Sends(RuleBasedStateMachine):
    """The real outbox on real NATS and SQLite. Hypothesis drives it from a thread."""

    def __init__(self, outbox, gewe, loop):
        super().__init__()
        self.outbox, self.gewe = outbox, gewe
        self.wait = lambda call: asyncio.run_coroutine_threadsafe(call, loop).result()
        self.on_loop = loop.call_soon_threadsafe
        self.turns, self.final = [], {}
        self.outbox.permission = Permission()
        self.on_loop(gewe.behave)

    @initialize()
    def a_plain_reply_goes_out(self):
        self.time_passes(86_400)
        self.wait(self.outbox.settled())
        self.reply(1)
        self.wait(self.outbox.settled())
        # It may outlast the short timeout, and so arrive after it is settled.
        self.wait(eventually(lambda: self.last_text in self.gewe.texts()))
        assert self.gewe.texts()[-1] == self.last_text

    @rule(bubbles=st.integers(1, 3), fault=st.sampled_from(Fault))
    def reply_that_meets_a_fault(self, bubbles, fault):
        self.on_loop(self.gewe.misbehave, fault)
        self.reply(bubbles)

    @rule(bubbles=st.integers(1, 3))
    def reply(self, bubbles):
        now = self.outbox.clock.now()
        times = {"opened_at": now, "expires_at": now + timedelta(minutes=5)}
        *_, self.last_text = texts = [str(next(numbers)) for _ in range(bubbles)]
        self.turns.append(finished(*texts, **times))
        self.wait(self.outbox.publish(self.turns[-1]))

    @precondition(lambda self: self.turns)
    @rule()
    def deliver_everything_again(self):
        self.wait(self.outbox.publish(*self.turns))

    @rule(refusal=st.sampled_from([None, None, "switched off"]))
    def judge_changes_its_mind(self, refusal):
        self.outbox.permission = Permission(refusal=refusal)

    @rule(seconds=st.sampled_from([6, 15, 400]))
    def time_passes(self, seconds):
        self.on_loop(lambda: self.outbox.clock.advance(seconds=seconds))

    @rule()
    def every_worker_loses_its_lease(self):
        path = sqlite_path(self.outbox.settings.data_dir, Service.OUTBOX)
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE sends SET fence = fence + 1, lease_until_ms = 0")
        self.time_passes(6)

    @rule()
    def restart(self):
        self.wait(self.outbox.stop())
        self.wait(self.outbox.start())

    @invariant()
    def nothing_is_repeated_or_claimed_without_proof(self):
        sends = self.wait(self.outbox.items("/accounts/main/sends"))
        arrived = self.gewe.texts()
        assert len(arrived) == len(set(arrived))
        for earlier, send in itertools.pairwise([None, *sends]):
            assert self.final.get(send["id"], send["state"]) == send["state"]
            if send["state"] in FINAL:
                self.final[send["id"]] = send["state"]
            if send["state"] in ("sent", "failed"):
                assert (send["text"] in arrived) == (send["state"] == "sent")
            if earlier and earlier["run"] == send["run"] and send["state"] == "sent":
                assert earlier["state"] == "sent"


@pytest.mark.sqlite_only
async def test_sends_keep_the_rules(world, gewe):
    outbox = Alone(Service.OUTBOX, world, {"accounts": {"main": {"send_timeout_s": 0.3}}})
    outbox.permission = Permission()
    gewe.late_s = 0.4

    async def may_send(_):
        return outbox.permission

    outbox.answer(MaySend, may_send)
    loop = asyncio.get_running_loop()
    # Timing is real, so a failing case cannot be replayed exactly, nor shrunk.
    quick = settings(max_examples=12, stateful_step_count=20, phases=[Phase.generate])
    async with outbox:
        await asyncio.to_thread(
            run_state_machine_as_test, lambda: Sends(outbox, gewe, loop), settings=quick
        )
        outbox.clock.advance(minutes=6)
        await outbox.settled()
