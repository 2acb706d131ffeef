{{- $secrets := (include "yanshi.parted" . | fromJson).secrets }}
{{- $_ := set $secrets "postgresql" dict }}
{{- $_ := set $secrets "nats" (ternary dict (dict "NATS_TOKEN" .Values.nats.token) (empty .Values.nats.token)) }}
{{- $_ := set $secrets "qdrant" (ternary dict (dict "QDRANT_API_KEY" .Values.qdrant.apiKey) (empty .Values.qdrant.apiKey)) }}
{{- if and .Values.nats.url (not (or .Values.nats.token .Values.existingSecrets.nats)) }}
  {{- fail "nats.url needs nats.token or existingSecrets.nats: whoever can publish can make the twin speak." }}
{{- end }}
{{- if not (or (include "yanshi.hasMediaVolume" .) (eq (len $secrets.s3) 2) .Values.existingSecrets.s3) }}
  {{- fail "settings.media.s3_url needs s3_access_key and s3_secret_key beside it, or existingSecrets.s3." }}
{{- end }}

{{- $generated := dict
  "admin" (list "YANSHI_ADMIN_TOKEN")
  "postgresql" (list "POSTGRES_PASSWORD" "INGEST_PASSWORD" "JUDGE_PASSWORD" "RESPONDER_PASSWORD" "MEMORY_PASSWORD" "OUTBOX_PASSWORD" "BACKUP_PASSWORD" "RESTORE_PASSWORD")
  "nats" (list "NATS_TOKEN" "ROUTE_PASSWORD")
  "qdrant" (list "QDRANT_API_KEY")
  "hooks" list
}}
{{- /* GeWe has one callback URL for a token. Ingest gets no token, so their hook secret must tell it. */}}
{{- $hooksByToken := dict }}
{{- range $name, $account := .Values.settings.accounts }}
  {{- $key := printf "YANSHI_ACCOUNTS__%s__HOOK_SECRET" (include "yanshi.spelt" $name | upper) }}
  {{- $_ := set $generated "hooks" (append $generated.hooks $key) }}
  {{- if and (eq $account.endpoint "gewe") $account.token }}
    {{- $_ := set $hooksByToken $account.token (append (get $hooksByToken $account.token | default list) $key) }}
  {{- end }}
{{- end }}

{{- range $kind, $data := $secrets }}
{{- if get $.Values.existingSecrets $kind }}
  {{- with $data }}
    {{- fail (printf "existingSecrets.%s is set, so put %s there and not in the values." $kind (keys . | sortAlpha | join ", ")) }}
  {{- end }}
{{- else }}
{{- $given := deepCopy $data }}
{{- $stored := (lookup "v1" "Secret" $.Release.Namespace (include "yanshi.secretName" (list $ $kind))).data | default dict }}
{{- range get $generated $kind | default list }}
  {{- $_ := set $data . (get $data . | default (get $stored . | b64dec) | default (randAlphaNum 32)) }}
{{- end }}
{{- if eq $kind "hooks" }}
  {{- range $keys := $hooksByToken }}
    {{- $chosen := list }}
    {{- $kept := list }}
    {{- range $keys }}
      {{- $chosen = append $chosen (get $given .) }}
      {{- $kept = append $kept (get $stored . | b64dec) }}
    {{- end }}
    {{- if gt (compact $chosen | uniq | len) 1 }}
      {{- fail (printf "%s must be equal, as their accounts share a token. Use the one in GeWe's callback URL." (join " and " $keys)) }}
    {{- end }}
    {{- range $keys }}
      {{- $_ := set $data . (concat $chosen $kept (list (get $data (first $keys))) | compact | first) }}
    {{- end }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "yanshi.metadata" (list $ $kind) | nindent 2 }}
  {{- if has $kind (list "postgresql" "hooks") }}
  # The database outlives the release, and so do the callback URLs that endpoints were given.
  annotations: { helm.sh/resource-policy: keep }
  {{- end }}
data:
  {{- range $key, $value := $data }}
  {{ $key }}: {{ b64enc $value }}
  {{- else }} {}
  {{- end }}
{{- end }}
{{- end }}
