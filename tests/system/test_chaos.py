"""The chaos run's checks must notice each broken promise, or a clean run would mean nothing."""

from dataclasses import replace

import pytest

from bench.chaos.checks import CHECKS, judge
from bench.chaos.evidence import Crash, Evidence, Played, Said, Strike
from yanshi_testkit.fakes.endpoint import Fault, Sent

ARRIVED = Sent("app", "mum", "好呀", None, at=100, id="9", fault=None)
RUN = {"id": "r", "chat": "mum", "messages": ["1"], "verdict": "reply", "outcome": "sent"}
SEND = {"id": "r-0", "run": "r", "chat": "mum", "text": "好呀", "state": "sent", "message": "9"}
UNKNOWN = SEND | {"state": "unknown", "reason": "", "started_at": "1970-01-01T00:01:40+00:00"}
CLEAN = Evidence(
    said=[Said("1", "mum", addressed=True)],
    arrived=[ARRIVED],
    chat_of_answer={"好呀": "mum"},
    archive=[{"id": "1", "chat": "mum"}],
    runs=[RUN],
    sends=[SEND],
    drafts={"r": ["好呀"]},
)
BREACHES = {
    "lost": {"archive": []},
    "archived_twice": {"archive": CLEAN.archive * 2},
    "uncovered": {"runs": [RUN | {"outcome": None}]},
    "covered_twice": {"runs": [RUN, RUN | {"id": "s"}]},
    "sent_twice": {"arrived": [ARRIVED, replace(ARRIVED, id="10")]},
    "sent_to_the_wrong_chat": {"chat_of_answer": {"好呀": "boss"}},
    "called_sent_without_proof": {"arrived": [replace(ARRIVED, fault=Fault.RESET)]},
    "arrived_but_not_called_sent_or_unknown": {"sends": [SEND | {"state": "failed"}]},
    "sends_unsettled": {"sends": [SEND | {"state": "sending"}]},
    "sends_that_differ_from_their_draft": {"drafts": {"r": ["不好"]}},
    "unknown_without_a_fault": {
        "sends": [UNKNOWN],
        "strikes": [Strike("kill", "judge", 101, 101), Strike("kill", "outbox", 99, 99, True)],
    },
    "crashes": {"crashes": [Crash("judge", 100, "Traceback")]},
    "complaints_of_the_audit_and_the_fakes": {"complaints": ["a window has no outcome"]},
    "faults_of_features": {"features": {"Media": Played(2, 2, ["picture 1 was never stored"])}},
    "features_that_hardly_ran": {"features": {"Media": Played(2, 0, [])}},
    "too_few_answers": {"arrived": [], "sends": [], "drafts": {}},
}
EXCUSED = {
    "nothing went wrong": {},
    "the endpoint hung": {"sends": [UNKNOWN], "arrived": [replace(ARRIVED, fault=Fault.HANG)]},
    "the outbox died": {"sends": [UNKNOWN], "strikes": [Strike("kill", "outbox", 101, 101, True)]},
}


@pytest.mark.parametrize("check", [check.__name__ for check in CHECKS])
def test_a_broken_promise_is_noticed(check):
    assert judge(replace(CLEAN, **BREACHES[check]))[check]


@pytest.mark.parametrize("changes", EXCUSED.values(), ids=EXCUSED)
def test_a_run_that_kept_its_promises_is_clean(changes):
    assert not any(judge(replace(CLEAN, **changes)).values())
