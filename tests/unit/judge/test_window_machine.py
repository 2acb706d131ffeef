"""Any order of messages, waits and turns leaves each message in one window, in time."""

from datetime import UTC, datetime, timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from yanshi_contracts.judge.chats import ChatSettings, Mode, Speak
from yanshi_judge.verdicts.guards import MAX_AGE, Guard
from yanshi_judge.windows.planning import Waiting, plan
from yanshi_runtime.clock import LONG_AGO

chat_settings = st.builds(
    ChatSettings,
    mode=st.sampled_from([Mode.LIVE, Mode.LIVE, Mode.SHADOW, Mode.LISTEN, Mode.OFF]),
    persona=st.just("twin"),
    speak=st.sampled_from(Speak),
    quiet_ms=st.sampled_from([0, 2500, 20_000]),
    max_wait_ms=st.sampled_from([0, 8000]),
)


class Windows(RuleBasedStateMachine):
    @initialize(chosen=chat_settings)
    def start(self, chosen):
        self.settings = chosen
        self.now = datetime(2027, 1, 1, tzinfo=UTC)
        self.heard, self.waiting, self.covered = [], [], []
        self.in_turn = False
        self.look_again_at = None

    def look(self):
        decided = plan(
            self.waiting, self.settings, in_turn=self.in_turn, now=self.now, restored_at=LONG_AGO
        )
        for window in decided.windows:
            self.covered += [message.id for message in window.messages]
            if window.guard is None:
                assert not self.in_turn, "two turns at once"
                assert self.settings.mode in (Mode.LIVE, Mode.SHADOW)
                assert all(self.now - m.at <= MAX_AGE and not m.barred for m in window.messages)
                self.in_turn = True
        self.waiting = [message for message in self.waiting if message.id not in self.covered]
        self.look_again_at = decided.look_again_at

    @rule(
        age_s=st.sampled_from([0, 0, 299, 301, -60]),
        addressed=st.booleans(),
        barred=st.sampled_from([None, None, None, Guard.AUTOMATED]),
    )
    def hear(self, age_s, addressed, barred):
        at = self.now - timedelta(seconds=age_s)
        message = Waiting(
            str(len(self.heard)), at, self.now, self.now, addressed, "", barred=barred
        )
        self.heard.append(message.id)
        self.waiting.append(message)
        self.look()

    @rule(seconds=st.sampled_from([0.1, 2, 3, 9, 400]))
    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)
        if self.look_again_at is not None and self.look_again_at <= self.now:
            self.look()

    @precondition(lambda self: self.in_turn)
    @rule()
    def end_turn(self):
        self.in_turn = False
        self.look()

    @rule(chosen=chat_settings)
    def change_settings(self, chosen):
        self.settings = chosen
        self.look()

    @invariant()
    def each_message_is_in_one_place(self):
        assert sorted(self.covered + [m.id for m in self.waiting]) == sorted(self.heard)

    @invariant()
    def only_a_turn_makes_a_message_wait_past_the_limit(self):
        if self.waiting and not self.in_turn:
            limit = self.waiting[0].waiting_since + timedelta(
                milliseconds=self.settings.max_wait_ms
            )
            assert self.now < self.look_again_at <= limit


TestWindows = Windows.TestCase
TestWindows.settings = settings(max_examples=60, stateful_step_count=30)
