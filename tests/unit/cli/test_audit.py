import pytest

from yanshi_cli.inspection.audit import check_runs

RUN = {
    "id": "r",
    "chat": "c",
    "messages": ["m"],
    "verdict": "reply",
    "outcome": "sent",
    "has_snapshot": True,
}
SEND = {"id": "r-0", "run": "r", "chat": "c"}
CASES = {
    "all is well": ([RUN], [SEND], []),
    "still being judged": ([RUN | {"verdict": None, "outcome": None}], [], []),
    "uncovered": ([], [], ["messages in no window"]),
    "covered twice": ([RUN, RUN | {"id": "s"}], [], ["messages in more than one window"]),
    "no verdict": ([RUN | {"verdict": None}], [], ["windows that ended with no verdict"]),
    "no snapshot": ([RUN | {"has_snapshot": False}], [SEND], ["sends with no snapshot"]),
    "no run": ([RUN], [SEND | {"run": "x"}], ["sends with no run"]),
    "wrong chat": ([RUN], [SEND | {"chat": "d"}], ["sends to a chat that is not their window's"]),
}


@pytest.mark.parametrize(("runs", "sends", "expected"), CASES.values(), ids=CASES)
def test_the_audit_names_each_broken_rule(runs, sends, expected):
    assert [what for what, _ in check_runs({"c/m"}, runs, sends)] == expected
