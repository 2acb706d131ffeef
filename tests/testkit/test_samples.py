"""The samples that contract tests start from are what the real producers make."""

import pytest

from yanshi_contracts.ingest.messages import MessageArchived
from yanshi_contracts.judge.turns import TurnFinished, TurnGranted
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_testkit.data import samples
from yanshi_testkit.models.scripted import DEFAULT_REPLY

EACH_ITS_OWN = {"id", "run", "send", "message", "trace", "usage", "snapshot", "people"}
TIMES = {"at", "archived_at", "opened_at", "expires_at", "checking_ms"}
SAMPLES = {
    MessageArchived: samples.message,
    TurnGranted: samples.granted,
    TurnFinished: lambda: samples.finished(DEFAULT_REPLY),
    SendSettled: lambda: samples.settled(samples.finished(), DEFAULT_REPLY),
}


@pytest.mark.parametrize("event", SAMPLES)
def test_a_sample_is_like_the_real_event_of_a_private_reply(real_events, event):
    sample, real = SAMPLES[event](), real_events.get(event)
    left_out = EACH_ITS_OWN | TIMES
    assert sample.model_dump(exclude=left_out) == real.model_dump(exclude=left_out)
