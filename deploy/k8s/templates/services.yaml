{{- $longestSend := 30 }}
{{- range .Values.settings.accounts }}
  {{- $longestSend = max $longestSend (ceil (.send_timeout_s | default 0)) }}
{{- end }}
{{- range $name := include "yanshi.services" . | splitList " " }}
{{- $part := list $ $name }}
{{- $own := get $.Values.services $name }}
{{- $isSole := and (eq $name "memory") $.Values.qdrant.embedded }}
{{- $isPublic := and (eq $name "console") (include "yanshi.hasPublicPort" $) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
spec:
  replicas: {{ if $.Values.stopped }}0{{ else if $isSole }}1{{ else }}{{ $own.replicas }}{{ end }}
  strategy:
    {{- if $isSole }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
    {{- end }}
  selector:
    matchLabels:
      {{- include "yanshi.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "yanshi.podLabels" $part | nindent 8 }}
      annotations:
        {{- include "yanshi.checksum" $ | nindent 8 }}
    spec:
      {{- include "yanshi.pod" $part | nindent 6 }}
      {{- include "yanshi.spread" $part | nindent 6 }}
      # The preStop, then open requests, then work in flight: for the outbox, a whole send.
      terminationGracePeriodSeconds: {{ add 30 (ternary $longestSend 0 (eq $name "outbox")) }}
      containers:
        - {{ include "yanshi.container" $part | indent 10 | trim }}
          command: [yanshi, serve, {{ $name }}]
          ports:
            - { name: http, containerPort: 8520 }
            {{- if $isPublic }}
            - { name: public, containerPort: 8521 }
            {{- end }}
          # It answers once its schema is migrated, which can take a while.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{- if has $name (list "ingest" "console") }}
            # Not /readyz: ingest archives while NATS is down, and the console shows what is down.
            httpGet: { path: /healthz, port: http }
            {{- else }}
            httpGet: { path: /readyz, port: http }
            {{- end }}
            periodSeconds: 5
            timeoutSeconds: 5
          # It goes on serving until every proxy has heard that it is leaving.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          resources: {{ toJson $own.resources }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
spec:
  selector:
    {{- include "yanshi.selector" $part | nindent 4 }}
  ports:
    - { name: http, port: 8520, targetPort: http }
    {{- if $isPublic }}
    - { name: public, port: 8521, targetPort: public }
    {{- end }}
{{- /* Pods that share a node must leave it together, and a budget would block its drain. */}}
{{- if not (include "yanshi.sharesNode" $part) }}
---
{{ include "yanshi.disruptionBudget" $part }}
{{- end }}
{{- end }}
