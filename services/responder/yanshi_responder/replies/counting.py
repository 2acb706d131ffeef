"""The metrics of the gate and the check."""

from collections.abc import Collection, Iterable

from prometheus_client import Counter

from yanshi_contracts.responder.check import Attempt, Flaw
from yanshi_runtime.telemetry.counting import from_zero

gated = Counter("yanshi_gate_actions", "Flaws in drafts, mended or refused.", ["account", "action"])
checked = Counter(
    "yanshi_checks",
    "Drafts that were put to the check: the flaw, none, or failed.",
    ["account", "result"],
)


def start_from_zero(accounts: Collection[str]) -> None:
    from_zero(gated, accounts, ("mended", "refused"))
    from_zero(checked, accounts, (*Flaw, "failed"))


def count_attempts(account: str, attempts: Iterable[Attempt]) -> None:
    for attempt in attempts:
        if attempt.mended:
            gated.labels(account, "mended").inc(len(attempt.mended))
        if attempt.refused:
            gated.labels(account, "refused").inc()
        if attempt.check or attempt.check_failure:
            checked.labels(account, attempt.check.flaw if attempt.check else "failed").inc()
