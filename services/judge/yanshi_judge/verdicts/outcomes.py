"""The column values with which a run ends."""

from typing import Any

from prometheus_client import Counter

from yanshi_contracts.judge.turns import Verdict
from yanshi_judge.verdicts.guards import REASONS, Guard
from yanshi_runtime.database.transaction import Tx

verdicts = Counter("yanshi_verdicts", "Verdicts on windows.", ["account", "verdict", "guard"])

OUTCOMES = {Verdict.SILENCE: "silent", Verdict.DECLINE: "declined", Verdict.REPLY: None}


def silence(guard: Guard, detail: str = "") -> dict[str, Any]:
    return {
        "verdict": Verdict.SILENCE,
        "guard": guard,
        "reason": f"{REASONS[guard].rstrip('.')}: {detail}." if detail else REASONS[guard],
        "outcome": OUTCOMES[Verdict.SILENCE],
    }


def count_verdict(tx: Tx, account: str, values: dict[str, Any]) -> None:
    tx.after_commit(verdicts.labels(account, values["verdict"], values["guard"] or "").inc)
