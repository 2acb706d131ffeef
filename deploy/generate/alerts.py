"""The alert rules. Each has a case in tests/deploy/alerts.yaml and an entry in operations.md."""

from dataclasses import dataclass
from typing import Literal

import yaml

from deploy.generate.promql import increase, p95, scoped, share

_SERVICE, _ACCOUNT = "namespace, service", "namespace, account"


@dataclass(frozen=True)
class Alert:
    name: str
    measure: str
    """Has a value whenever Yanshi runs."""
    condition: str
    lasting: str
    severity: Literal["critical", "warning"]
    summary: str


ALERTS = (
    Alert(
        "YanshiServiceDown",
        # A service with no pod has no target either, and so no `up` to be 0.
        f"(max by ({_SERVICE}) (up) or 0 * max by ({_SERVICE}) (last_over_time(up[1d])))",
        "== 0",
        "2m",
        "critical",
        "No replica of {{ $labels.service }} answers.",
    ),
    Alert(
        "YanshiServiceNotReady",
        f"max by ({_SERVICE}) (yanshi_ready)",
        "== 0",
        "2m",
        "critical",
        "No replica of {{ $labels.service }} reaches both NATS and its database.",
    ),
    Alert(
        "YanshiAuditViolation",
        f"max by ({_SERVICE}) (yanshi_audit_violations)",
        "> 0",
        "5m",
        "critical",
        "The audit finds overdue or set-aside work in {{ $labels.service }}.",
    ),
    Alert(
        "YanshiAccountOffline",
        f"min by ({_ACCOUNT}) (yanshi_account_online)",
        "== 0",
        "5m",
        "critical",
        "The account {{ $labels.account }} is offline.",
    ),
    Alert(
        "YanshiConnectionDropping",
        increase("yanshi_connection_drops_total", _ACCOUNT, "30m"),
        "> 10",
        "10m",
        "warning",
        "The socket or long poll of {{ $labels.account }} keeps failing.",
    ),
    Alert(
        "YanshiOwnerUnreached",
        f"min by ({_ACCOUNT}) (yanshi_owner_unreached)",
        "> 0",
        "15m",
        "warning",
        "Notices do not reach the owner's chat on {{ $labels.account }}.",
    ),
    Alert(
        "YanshiEmergencyWaiting",
        f'max by ({_ACCOUNT}) (yanshi_inbox_open{{kind="urgent"}})',
        "> 0",
        "15m",
        "critical",
        "An urgent item of {{ $labels.account }} has waited fifteen minutes.",
    ),
    Alert(
        "YanshiInboxPilingUp",
        f"sum by ({_ACCOUNT}) (max by ({_ACCOUNT}, kind) (yanshi_inbox_open))",
        "> 20",
        "12h",
        "warning",
        "Over 20 items of {{ $labels.account }} have waited for half a day.",
    ),
    Alert(
        "YanshiCheckFailing",
        share("yanshi_checks_total", 'result="failed"', _ACCOUNT, "15m"),
        "> 0.5",
        "20m",
        "warning",
        "The check gives no answer on most drafts of {{ $labels.account }}.",
    ),
    Alert(
        "YanshiCheckStoppingMost",
        share("yanshi_checks_total", 'result!~"none|failed"', _ACCOUNT, "1h"),
        "> 0.5",
        "2h",
        "warning",
        "The check finds a flaw in most drafts of {{ $labels.account }}.",
    ),
    Alert(
        "YanshiWindowOverdue",
        f"max by ({_ACCOUNT}) (yanshi_oldest_open_window_seconds)",
        "> 360",
        "2m",
        "warning",
        "Messages to {{ $labels.account }} have waited over six minutes for a verdict.",
    ),
    Alert(
        "YanshiEventsPilingUp",
        f"max by ({_SERVICE}) (yanshi_journal_rows)",
        "> 1000",
        "10m",
        "warning",
        "Events from {{ $labels.service }} are not being handled.",
    ),
    Alert(
        "YanshiEventsLate",
        # Imported history waits its turn by design.
        p95('yanshi_event_lag_seconds{consumer!~".*history.*"}', "namespace, consumer", "5m"),
        "> 3",
        "10m",
        "warning",
        "{{ $labels.consumer }} is over three seconds behind.",
    ),
    Alert(
        "YanshiSendUnknown",
        increase('yanshi_sends_total{state="unknown"}', _ACCOUNT, "15m"),
        "> 0",
        "0m",
        "warning",
        "A send from {{ $labels.account }} may or may not have gone out.",
    ),
    Alert(
        "YanshiSendsFailing",
        share("yanshi_sends_total", 'state="failed"', _ACCOUNT, "15m"),
        "> 0.5",
        "20m",
        "warning",
        "Most sends from {{ $labels.account }} fail.",
    ),
    Alert(
        "YanshiModelFailing",
        share("yanshi_model_calls_total", 'result="failed"', "namespace, role", "5m"),
        "> 0.5",
        "10m",
        "warning",
        "Most calls to the {{ $labels.role }} model fail.",
    ),
    Alert(
        "YanshiRecallPartial",
        share("yanshi_recalls_total", 'partial=~"[Tt]rue"', "namespace", "5m"),
        "> 0.5",
        "15m",
        "warning",
        "Most recalls are partial.",
    ),
    Alert(
        "YanshiCallbacksUndecoded",
        increase("yanshi_callbacks_undecoded_total", _ACCOUNT, "1h"),
        "> 20",
        "0m",
        "warning",
        "Callbacks for {{ $labels.account }} cannot be read.",
    ),
    Alert(
        "YanshiStillPaused",
        share("yanshi_verdicts_total", 'guard="paused"', "namespace", "1h"),
        "> 0.5",
        "2h",
        "warning",
        "Everything has been paused for two hours.",
    ),
)


def rule_file() -> str:
    rules = [
        {
            "alert": alert.name,
            "expr": scoped(f"{alert.measure} {alert.condition}", 'job="yanshi"'),
            "for": alert.lasting,
            "labels": {"severity": alert.severity},
            "annotations": {"summary": alert.summary},
        }
        for alert in ALERTS
    ]
    groups = {"groups": [{"name": "yanshi", "rules": rules}]}
    return "# Written by `make deploy`.\n" + yaml.safe_dump(groups, sort_keys=False, width=1000)
