{{- $release := .Release.Name }}
{{- $file := (include "yanshi.parted" . | fromJson).file }}
{{- $console := printf "%s-console" $release }}
{{- $set := dict "host" "0.0.0.0" "port" 8520 "data_dir" "/data" "nats_replicas" .Values.nats.replicas "services" dict }}
{{- range include "yanshi.services" . | splitList " " }}
  {{- $_ := set $set.services . (printf "http://%s-%s:8520" $release .) }}
{{- end }}
{{- $_ := set $file "console_hosts" (concat ($file.console_hosts | default list) (compact (list $console .Values.ingress.console.host))) }}
{{- with .Values.ingress.webhooks }}
  {{- if .host }}
    {{- $_ := set $set "public_url" (printf "%s://%s" (ternary "https" "http" .tls) .host) }}
  {{- end }}
{{- end }}
{{- if include "yanshi.hasPublicPort" . }}
  {{- $_ := merge $set (dict "public_host" "0.0.0.0" "public_port" 8521 "public_url" (printf "http://%s.%s.svc:8521" $console .Release.Namespace)) }}
{{- end }}
{{- $_ := merge $file $set }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "yanshi.metadata" (list . "settings") | nindent 2 }}
data:
  yanshi.toml: |
    {{- range $key, $value := $file }}
    {{- if not (or (kindIs "map" $value) (kindIs "invalid" $value)) }}
    {{ $key }} = {{ include "yanshi.toml" $value }}
    {{- end }}
    {{- end }}
    {{- range $table, $values := $file }}
    {{- if kindIs "map" $values }}

    [{{ $table }}]
    {{- range $key, $value := $values }}
    {{- if not (kindIs "invalid" $value) }}
    {{ toJson $key }} = {{ include "yanshi.toml" $value }}
    {{- end }}
    {{- end }}
    {{- end }}
    {{- end }}
