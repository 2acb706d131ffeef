{{- $operator := .Values.monitoring.operator }}
{{- if eq (toString $operator) "auto" }}
  {{- $operator = .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}
{{- end }}
{{- if $operator }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "yanshi.metadata" (list . "services") | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "yanshi.selector" (list . "") | nindent 6 }}
  endpoints:
    # Only the six services have a port of this name.
    - port: http
      interval: 30s
      honorLabels: true
      relabelings:
        - { action: replace, targetLabel: job, replacement: yanshi }
        - action: replace
          targetLabel: service
          sourceLabels: [__meta_kubernetes_service_label_app_kubernetes_io_component]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "yanshi.metadata" (list . "alerts") | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "job=\"yanshi\"" (printf "job=\"yanshi\",namespace=%q" .Release.Namespace) | trim | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboards }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "yanshi.metadata" (list $ (printf "dashboard-%s" (base $path | trimSuffix ".json"))) | nindent 2 }}
    grafana_dashboard: "1"
data:
  yanshi-{{ base $path }}: {{ $.Files.Get $path | fromJson | toJson | quote }}
{{- end }}
{{- end }}
