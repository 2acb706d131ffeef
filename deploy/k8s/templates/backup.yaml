{{- if .Values.backup.enabled }}
{{- $part := list . "backup" }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
spec:
  schedule: {{ quote .Values.backup.schedule }}
  timeZone: {{ .Values.backup.timeZone }}
  concurrencyPolicy: Forbid
  suspend: {{ .Values.stopped }}
  jobTemplate:
    spec:
      backoffLimit: 2
      # One that hangs must not hold off the next night's.
      activeDeadlineSeconds: 43200
      template:
        metadata:
          labels:
            {{- include "yanshi.podLabels" $part | nindent 12 }}
        spec:
          {{- include "yanshi.pod" $part | nindent 10 }}
          restartPolicy: Never
          {{- include "yanshi.awaitPolicies" . | nindent 10 }}
          containers:
            - {{ include "yanshi.container" $part | indent 14 | trim }}
              command: [yanshi, backup, /backups, --keep={{ .Values.backup.keep }}]
              resources: {{ toJson .Values.backup.resources }}
---
{{- $part = list . "restore" }}
# Sleeps beside the backups, for `kubectl cp` and `kubectl exec -- yanshi restore`. It also binds
# their volume, which `helm install --wait` would otherwise wait for until the first night.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
spec:
  serviceName: {{ .Release.Name }}-restore
  replicas: 1
  selector:
    matchLabels:
      {{- include "yanshi.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "yanshi.podLabels" $part | nindent 8 }}
      annotations:
        {{- include "yanshi.checksum" . | nindent 8 }}
    spec:
      {{- include "yanshi.pod" $part | nindent 6 }}
      terminationGracePeriodSeconds: 1
      containers:
        - {{ include "yanshi.container" $part | indent 10 | trim }}
          command: [sleep, infinity]
          resources: {{ toJson .Values.backup.resources }}
{{- end }}
