{{/*
Parts `settings` into JSON with two keys: `file`, which every pod reads, and `secrets`, a table of
environment variables for each kind of Secret.
*/}}
{{- define "yanshi.parted" -}}
{{- $file := deepCopy .Values.settings }}
{{- $secrets := dict }}
{{- range list "admin" "hooks" "endpoints" "models" "alerts" "tools" "s3" }}
  {{- $_ := set $secrets . dict }}
{{- end }}
{{- include "yanshi.move" (list $file "" $secrets.admin "admin_token") }}
{{- include "yanshi.move" (list $file "" $secrets.alerts "alert_urls") }}
{{- range $name, $account := $file.accounts }}
  {{- $at := printf "accounts__%s__" (include "yanshi.spelt" $name) }}
  {{- include "yanshi.move" (list $account $at $secrets.endpoints "token" "admin_key" "app_secret" "proxy") }}
  {{- include "yanshi.move" (list $account $at $secrets.hooks "hook_secret") }}
{{- end }}
{{- range $role, $model := omit ($file.models | default dict) "prices" }}
  {{- include "yanshi.moveModelKeys" (list $model (printf "models__%s__" $role) $secrets.models) }}
{{- end }}
{{- with $file.tools }}
  {{- include "yanshi.move" (list . "tools__" $secrets.tools "search_key") }}
  {{- range $name, $server := .mcp }}
    {{- include "yanshi.move" (list $server (printf "tools__mcp__%s__" (include "yanshi.spelt" $name)) $secrets.tools "env" "headers") }}
  {{- end }}
{{- end }}
{{- with $file.media }}
  {{- include "yanshi.move" (list . "media__" $secrets.s3 "s3_access_key" "s3_secret_key") }}
  {{- /* A bucket without its keys is an error, so only the pods with the keys hear of it. */}}
  {{- $_ := unset . "s3_url" }}
{{- end }}
{{- toJson (dict "file" $file "secrets" $secrets) }}
{{- end }}

{{/* A name as part of a variable's, which is ASCII and has `__` between levels: itself, or in hex. */}}
{{- define "yanshi.spelt" -}}
{{- ternary . (printf "%x" .) (regexMatch "^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$" .) }}
{{- end }}

{{/* Takes (list TABLE PREFIX SECRET KEY...). */}}
{{- define "yanshi.move" -}}
{{- $table := first . }}
{{- range $key := slice . 3 }}
  {{- with get $table $key }}
    {{- $variable := printf "YANSHI_%s%s" (index $ 1) $key | upper }}
    {{- $_ := set (index $ 2) $variable (ternary . (toJson .) (kindIs "string" .)) }}
  {{- end }}
  {{- $_ := unset $table $key }}
{{- end }}
{{- end }}

{{- define "yanshi.moveModelKeys" -}}
{{- with first . }}
  {{- include "yanshi.move" (append $ "api_key") }}
  {{- include "yanshi.moveModelKeys" (list .fallback (printf "%sfallback__" (index $ 1)) (last $)) }}
{{- end }}
{{- end }}

{{/* One value on one line. Helm's own toToml would turn `max_tokens: 500` into 500.0. */}}
{{- define "yanshi.toml" -}}
{{- $parts := list }}
{{- if kindIs "map" . }}
  {{- range $key, $value := . }}
    {{- if not (kindIs "invalid" $value) }}
      {{- $parts = append $parts (printf "%s = %s" (toJson $key) (include "yanshi.toml" $value)) }}
    {{- end }}
  {{- end }}
  {{- printf "{ %s }" (join ", " $parts) }}
{{- else if kindIs "slice" . }}
  {{- range . }}{{ $parts = append $parts (include "yanshi.toml" .) }}{{ end }}
  {{- printf "[%s]" (join ", " $parts) }}
{{- else }}
  {{- toJson . }}
{{- end }}
{{- end }}

{{/* Takes (list $ KIND). */}}
{{- define "yanshi.secretName" -}}
{{- get (first .).Values.existingSecrets (last .) | default (printf "%s-%s" (first .).Release.Name (last .)) }}
{{- end }}

{{/* Takes (list $ KIND KEY). */}}
{{- define "yanshi.secretKey" -}}
valueFrom: { secretKeyRef: { name: {{ include "yanshi.secretName" (initial .) }}, key: {{ last . }} } }
{{- end }}
