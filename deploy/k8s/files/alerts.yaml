# Written by `make deploy`.
groups:
- name: yanshi
  rules:
  - alert: YanshiServiceDown
    expr: (max by (namespace, service) (up{job="yanshi"}) or 0 * max by (namespace, service) (last_over_time(up{job="yanshi"}[1d]))) == 0
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: No replica of {{ $labels.service }} answers.
  - alert: YanshiServiceNotReady
    expr: max by (namespace, service) (yanshi_ready{job="yanshi"}) == 0
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: No replica of {{ $labels.service }} reaches both NATS and its database.
  - alert: YanshiAuditViolation
    expr: max by (namespace, service) (yanshi_audit_violations{job="yanshi"}) > 0
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: The audit finds overdue or set-aside work in {{ $labels.service }}.
  - alert: YanshiAccountOffline
    expr: min by (namespace, account) (yanshi_account_online{job="yanshi"}) == 0
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: The account {{ $labels.account }} is offline.
  - alert: YanshiConnectionDropping
    expr: sum by (namespace, account) (increase(yanshi_connection_drops_total{job="yanshi"}[30m])) > 10
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: The socket or long poll of {{ $labels.account }} keeps failing.
  - alert: YanshiOwnerUnreached
    expr: min by (namespace, account) (yanshi_owner_unreached{job="yanshi"}) > 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Notices do not reach the owner's chat on {{ $labels.account }}.
  - alert: YanshiEmergencyWaiting
    expr: max by (namespace, account) (yanshi_inbox_open{job="yanshi",kind="urgent"}) > 0
    for: 15m
    labels:
      severity: critical
    annotations:
      summary: An urgent item of {{ $labels.account }} has waited fifteen minutes.
  - alert: YanshiInboxPilingUp
    expr: sum by (namespace, account) (max by (namespace, account, kind) (yanshi_inbox_open{job="yanshi"})) > 20
    for: 12h
    labels:
      severity: warning
    annotations:
      summary: Over 20 items of {{ $labels.account }} have waited for half a day.
  - alert: YanshiCheckFailing
    expr: (sum by (namespace, account) (rate(yanshi_checks_total{job="yanshi",result="failed"}[15m])) or 0 * sum by (namespace, account) (rate(yanshi_checks_total{job="yanshi"}[15m]))) / sum by (namespace, account) (rate(yanshi_checks_total{job="yanshi"}[15m])) > 0.5
    for: 20m
    labels:
      severity: warning
    annotations:
      summary: The check gives no answer on most drafts of {{ $labels.account }}.
  - alert: YanshiCheckStoppingMost
    expr: (sum by (namespace, account) (rate(yanshi_checks_total{job="yanshi",result!~"none|failed"}[1h])) or 0 * sum by (namespace, account) (rate(yanshi_checks_total{job="yanshi"}[1h]))) / sum by (namespace, account) (rate(yanshi_checks_total{job="yanshi"}[1h])) > 0.5
    for: 2h
    labels:
      severity: warning
    annotations:
      summary: The check finds a flaw in most drafts of {{ $labels.account }}.
  - alert: YanshiWindowOverdue
    expr: max by (namespace, account) (yanshi_oldest_open_window_seconds{job="yanshi"}) > 360
    for: 2m
    labels:
      severity: warning
    annotations:
      summary: Messages to {{ $labels.account }} have waited over six minutes for a verdict.
  - alert: YanshiEventsPilingUp
    expr: max by (namespace, service) (yanshi_journal_rows{job="yanshi"}) > 1000
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Events from {{ $labels.service }} are not being handled.
  - alert: YanshiEventsLate
    expr: histogram_quantile(0.95, sum by (namespace, consumer, le) (rate(yanshi_event_lag_seconds_bucket{job="yanshi",consumer!~".*history.*"}[5m]))) > 3
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.consumer }} is over three seconds behind.'
  - alert: YanshiSendUnknown
    expr: sum by (namespace, account) (increase(yanshi_sends_total{job="yanshi",state="unknown"}[15m])) > 0
    for: 0m
    labels:
      severity: warning
    annotations:
      summary: A send from {{ $labels.account }} may or may not have gone out.
  - alert: YanshiSendsFailing
    expr: (sum by (namespace, account) (rate(yanshi_sends_total{job="yanshi",state="failed"}[15m])) or 0 * sum by (namespace, account) (rate(yanshi_sends_total{job="yanshi"}[15m]))) / sum by (namespace, account) (rate(yanshi_sends_total{job="yanshi"}[15m])) > 0.5
    for: 20m
    labels:
      severity: warning
    annotations:
      summary: Most sends from {{ $labels.account }} fail.
  - alert: YanshiModelFailing
    expr: (sum by (namespace, role) (rate(yanshi_model_calls_total{job="yanshi",result="failed"}[5m])) or 0 * sum by (namespace, role) (rate(yanshi_model_calls_total{job="yanshi"}[5m]))) / sum by (namespace, role) (rate(yanshi_model_calls_total{job="yanshi"}[5m])) > 0.5
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Most calls to the {{ $labels.role }} model fail.
  - alert: YanshiRecallPartial
    expr: (sum by (namespace) (rate(yanshi_recalls_total{job="yanshi",partial=~"[Tt]rue"}[5m])) or 0 * sum by (namespace) (rate(yanshi_recalls_total{job="yanshi"}[5m]))) / sum by (namespace) (rate(yanshi_recalls_total{job="yanshi"}[5m])) > 0.5
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Most recalls are partial.
  - alert: YanshiCallbacksUndecoded
    expr: sum by (namespace, account) (increase(yanshi_callbacks_undecoded_total{job="yanshi"}[1h])) > 20
    for: 0m
    labels:
      severity: warning
    annotations:
      summary: Callbacks for {{ $labels.account }} cannot be read.
  - alert: YanshiStillPaused
    expr: (sum by (namespace) (rate(yanshi_verdicts_total{job="yanshi",guard="paused"}[1h])) or 0 * sum by (namespace) (rate(yanshi_verdicts_total{job="yanshi"}[1h]))) / sum by (namespace) (rate(yanshi_verdicts_total{job="yanshi"}[1h])) > 0.5
    for: 2h
    labels:
      severity: warning
    annotations:
      summary: Everything has been paused for two hours.
