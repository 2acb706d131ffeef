# For `promtool test rules`. Each case has a healthy twin, or a time at which it must not yet fire.
rule_files: [../../deploy/k8s/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a service whose replicas all fail, or are gone, is down
    interval: 1m
    input_series:
      - { series: 'up{job="yanshi",service="judge",pod="a"}', values: 1 1 0x10 }
      - { series: 'up{job="yanshi",service="outbox",pod="a"}', values: 1 1 stale }
      - { series: 'up{job="yanshi",service="ingest",pod="a"}', values: 0x12 }
      - { series: 'up{job="yanshi",service="ingest",pod="b"}', values: 1x12 }
      - { series: 'up{job="other",service="other"}', values: 0x12 }
    alert_rule_test:
      - { alertname: YanshiServiceDown, eval_time: 3m, exp_alerts: [] }
      - alertname: YanshiServiceDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, service: judge }
            exp_annotations: { summary: No replica of judge answers. }
          - exp_labels: { severity: critical, service: outbox }
            exp_annotations: { summary: No replica of outbox answers. }

  - name: one ready replica is enough
    interval: 1m
    input_series:
      - { series: 'yanshi_ready{job="yanshi",service="judge",pod="a"}', values: 0x5 }
      - { series: 'yanshi_ready{job="yanshi",service="judge",pod="b"}', values: 1 1 0x3 }
    alert_rule_test:
      - { alertname: YanshiServiceNotReady, eval_time: 3m, exp_alerts: [] }
      - alertname: YanshiServiceNotReady
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, service: judge }
            exp_annotations: { summary: No replica of judge reaches both NATS and its database. }

  - name: a violation that lasts
    interval: 1m
    input_series:
      - { series: 'yanshi_audit_violations{job="yanshi",service="outbox"}', values: 1x6 }
      - { series: 'yanshi_audit_violations{job="yanshi",service="judge"}', values: 1 1 0x4 }
    alert_rule_test:
      - alertname: YanshiAuditViolation
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, service: outbox }
            exp_annotations: { summary: The audit finds overdue or set-aside work in outbox. }

  - name: an account that stays offline
    interval: 1m
    input_series:
      - { series: 'yanshi_account_online{job="yanshi",account="main"}', values: 0x6 }
      - { series: 'yanshi_account_online{job="yanshi",account="spare"}', values: 0 0 1x4 }
    alert_rule_test:
      - alertname: YanshiAccountOffline
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, account: main }
            exp_annotations: { summary: The account main is offline. }

  - name: a window may wait out a whole turn, and no longer
    interval: 1m
    input_series:
      - { series: 'yanshi_oldest_open_window_seconds{job="yanshi",account="main"}', values: 0+60x10 }
      - { series: 'yanshi_oldest_open_window_seconds{job="yanshi",account="spare"}', values: 300x10 }
    alert_rule_test:
      - alertname: YanshiWindowOverdue
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, account: main }
            exp_annotations: { summary: Messages to main have waited over six minutes for a verdict. }

  - name: a journal that grows
    interval: 1m
    input_series:
      - { series: 'yanshi_journal_rows{job="yanshi",service="ingest"}', values: 0+600x15 }
      - { series: 'yanshi_journal_rows{job="yanshi",service="judge"}', values: 400x15 }
    alert_rule_test:
      - alertname: YanshiEventsPilingUp
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, service: ingest }
            exp_annotations: { summary: Events from ingest are not being handled. }

  - name: live events are late, and history may be
    interval: 1m
    input_series:
      - { series: 'yanshi_event_lag_seconds_bucket{job="yanshi",consumer="judge-message",le="2.5"}', values: 0x15 }
      - { series: 'yanshi_event_lag_seconds_bucket{job="yanshi",consumer="judge-message",le="10"}', values: 0+9x15 }
      - { series: 'yanshi_event_lag_seconds_bucket{job="yanshi",consumer="judge-message",le="+Inf"}', values: 0+9x15 }
      - { series: 'yanshi_event_lag_seconds_bucket{job="yanshi",consumer="memory-history",le="10"}', values: 0x15 }
      - { series: 'yanshi_event_lag_seconds_bucket{job="yanshi",consumer="memory-history",le="+Inf"}', values: 0+9x15 }
    alert_rule_test:
      - alertname: YanshiEventsLate
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, consumer: judge-message }
            exp_annotations: { summary: judge-message is over three seconds behind. }

  - name: one unknown send, for a quarter of an hour
    interval: 1m
    input_series:
      - { series: 'yanshi_sends_total{job="yanshi",account="main",state="unknown"}', values: 0 0 1x30 }
      - { series: 'yanshi_sends_total{job="yanshi",account="spare",state="sent"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: YanshiSendUnknown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, account: main }
            exp_annotations: { summary: A send from main may or may not have gone out. }
      - { alertname: YanshiSendUnknown, eval_time: 20m, exp_alerts: [] }

  - name: most sends fail
    interval: 1m
    input_series:
      - { series: 'yanshi_sends_total{job="yanshi",account="main",state="failed"}', values: 0+3x25 }
      - { series: 'yanshi_sends_total{job="yanshi",account="main",state="sent"}', values: 0+1x25 }
      - { series: 'yanshi_sends_total{job="yanshi",account="spare",state="failed"}', values: 0 1x24 }
    alert_rule_test:
      - alertname: YanshiSendsFailing
        eval_time: 22m
        exp_alerts:
          - exp_labels: { severity: warning, account: main }
            exp_annotations: { summary: Most sends from main fail. }

  - name: most calls to one model fail
    interval: 1m
    input_series:
      - { series: 'yanshi_model_calls_total{job="yanshi",role="judge",result="failed"}', values: 0+2x15 }
      - { series: 'yanshi_model_calls_total{job="yanshi",role="reply",result="failed"}', values: 0+1x15 }
      - { series: 'yanshi_model_calls_total{job="yanshi",role="reply",result="ok"}', values: 0+9x15 }
    alert_rule_test:
      - alertname: YanshiModelFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, role: judge }
            exp_annotations: { summary: Most calls to the judge model fail. }

  - name: recall stays partial
    interval: 1m
    input_series:
      - { series: 'yanshi_recalls_total{job="yanshi",partial="True"}', values: 0+5x20 }
      - { series: 'yanshi_recalls_total{job="yanshi",partial="False"}', values: 0+1x20 }
    alert_rule_test:
      - { alertname: YanshiRecallPartial, eval_time: 10m, exp_alerts: [] }
      - alertname: YanshiRecallPartial
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Most recalls are partial. }

  - name: many callbacks cannot be read, and a few is usual
    interval: 1m
    input_series:
      - { series: 'yanshi_callbacks_undecoded_total{job="yanshi",account="main"}', values: 1+5x10 }
      - { series: 'yanshi_callbacks_undecoded_total{job="yanshi",account="spare"}', values: 1 2x9 }
    alert_rule_test:
      - alertname: YanshiCallbacksUndecoded
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, account: main }
            exp_annotations: { summary: Callbacks for main cannot be read. }

  - name: a pause that was forgotten
    interval: 1m
    input_series:
      - { series: 'yanshi_verdicts_total{job="yanshi",guard="paused"}', values: 0+1x130 }
    alert_rule_test:
      - { alertname: YanshiStillPaused, eval_time: 1h, exp_alerts: [] }
      - alertname: YanshiStillPaused
        eval_time: 125m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Everything has been paused for two hours. }

  - name: a connection that keeps failing, and one that fails now and then
    interval: 1m
    input_series:
      - { series: 'yanshi_connection_drops_total{job="yanshi",account="main"}', values: 0+1x30 }
      - { series: 'yanshi_connection_drops_total{job="yanshi",account="spare"}', values: 0+0.2x30 }
    alert_rule_test:
      - { alertname: YanshiConnectionDropping, eval_time: 15m, exp_alerts: [] }
      - alertname: YanshiConnectionDropping
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, account: main }
            exp_annotations: { summary: The socket or long poll of main keeps failing. }

  - name: an owner's chat that takes no notice
    interval: 1m
    input_series:
      - { series: 'yanshi_owner_unreached{job="yanshi",account="main"}', values: 1x20 }
      - { series: 'yanshi_owner_unreached{job="yanshi",account="spare"}', values: 1x5 0x14 }
    alert_rule_test:
      - { alertname: YanshiOwnerUnreached, eval_time: 10m, exp_alerts: [] }
      - alertname: YanshiOwnerUnreached
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, account: main }
            exp_annotations: { summary: Notices do not reach the owner's chat on main. }

  - name: an emergency that waits, and a question that may
    interval: 1m
    input_series:
      - { series: 'yanshi_inbox_open{job="yanshi",account="main",kind="urgent"}', values: 1x20 }
      - { series: 'yanshi_inbox_open{job="yanshi",account="spare",kind="question"}', values: 1x20 }
    alert_rule_test:
      - { alertname: YanshiEmergencyWaiting, eval_time: 10m, exp_alerts: [] }
      - alertname: YanshiEmergencyWaiting
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical, account: main }
            exp_annotations: { summary: An urgent item of main has waited fifteen minutes. }

  - name: items add up over kinds, but not over replicas
    interval: 1m
    input_series:
      - { series: 'yanshi_inbox_open{job="yanshi",account="main",kind="draft"}', values: 15x730 }
      - { series: 'yanshi_inbox_open{job="yanshi",account="main",kind="question"}', values: 6x730 }
      - { series: 'yanshi_inbox_open{job="yanshi",account="spare",kind="draft",pod="a"}', values: 15x730 }
      - { series: 'yanshi_inbox_open{job="yanshi",account="spare",kind="draft",pod="b"}', values: 15x730 }
    alert_rule_test:
      - { alertname: YanshiInboxPilingUp, eval_time: 11h, exp_alerts: [] }
      - alertname: YanshiInboxPilingUp
        eval_time: 725m
        exp_alerts:
          - exp_labels: { severity: warning, account: main }
            exp_annotations: { summary: Over 20 items of main have waited for half a day. }

  - name: a check that gives no answer, and one that finds flaws
    interval: 1m
    input_series:
      - { series: 'yanshi_checks_total{job="yanshi",account="main",result="failed"}', values: 0+1x30 }
      - { series: 'yanshi_checks_total{job="yanshi",account="spare",result="leak"}', values: 0+1x30 }
    alert_rule_test:
      - { alertname: YanshiCheckFailing, eval_time: 15m, exp_alerts: [] }
      - alertname: YanshiCheckFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: warning, account: main }
            exp_annotations: { summary: The check gives no answer on most drafts of main. }

  - name: a check that stops most drafts, and one that stops a few
    interval: 1m
    input_series:
      - { series: 'yanshi_checks_total{job="yanshi",account="main",result="invented"}', values: 0+1x130 }
      - { series: 'yanshi_checks_total{job="yanshi",account="spare",result="invented"}', values: 0+1x130 }
      - { series: 'yanshi_checks_total{job="yanshi",account="spare",result="none"}', values: 0+3x130 }
    alert_rule_test:
      - { alertname: YanshiCheckStoppingMost, eval_time: 1h, exp_alerts: [] }
      - alertname: YanshiCheckStoppingMost
        eval_time: 125m
        exp_alerts:
          - exp_labels: { severity: warning, account: main }
            exp_annotations: { summary: The check finds a flaw in most drafts of main. }
