{{/* What the pods that run Yanshi's own image share. One that concerns a part takes (list $ PART). */}}

{{/* Who gets which Secret whole. */}}
{{- define "yanshi.secretsOf" -}}
{{- $models := (first .).Values.settings.models | default dict }}
{{- get (dict
  "ingest" "admin hooks"
  "judge" "admin models"
  "responder" "admin models tools"
  "memory" "admin models"
  "outbox" (print "admin hooks endpoints alerts s3" (ternary " models" "" (not (empty (or $models.vision $models.speech)))))
  "console" "admin"
  "backup" "s3"
  "restore" "s3"
  "test" "admin"
) (last .) }}
{{- end }}

{{- define "yanshi.image" -}}
image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "yanshi.container" -}}
{{- $root := first . }}
{{- $part := last . }}
{{- $values := $root.Values }}
{{- $release := $root.Release.Name }}
{{- $own := get $values.services $part | default dict }}
{{- $kinds := include "yanshi.secretsOf" . | splitList " " -}}
name: {{ $part }}
{{ include "yanshi.image" $root }}
# Where every `yanshi` command finds yanshi.toml, also under `kubectl exec`.
workingDir: /etc/yanshi
{{ include "yanshi.confined" . }}
envFrom:
  {{- range $kinds }}
  - secretRef: { name: {{ include "yanshi.secretName" (list $root .) }} }
  {{- end }}
env:
  - { name: TMPDIR, value: /tmp }
  {{- if eq $part "console" }}
  # For commands under `kubectl exec`: no policy lets a console call its own Service.
  - { name: YANSHI_SERVICES__CONSOLE, value: "http://127.0.0.1:8520" }
  {{- else if ne $part "test" }}
  - name: YANSHI_DATABASE_URL
    value: {{ $values.postgresql.url | default (printf "postgresql://%s-postgresql:5432/yanshi" $release) | quote }}
  - { name: PGUSER, value: yanshi_{{ $part }} }
  - name: PGPASSWORD
    {{ include "yanshi.secretKey" (list $root "postgresql" (printf "%s_PASSWORD" (upper $part))) }}
  {{- end }}
  {{- if not (has $part (list "console" "backup" "test")) }}
  - name: NATS_TOKEN
    {{ include "yanshi.secretKey" (list $root "nats" "NATS_TOKEN") }}
  - name: YANSHI_NATS_URL
    value: {{ $values.nats.url | default (include "yanshi.natsServers" (list $root 4222)) | replace "://" "://$(NATS_TOKEN)@" | quote }}
  {{- end }}
  {{- if and (eq $part "memory") (not $values.qdrant.embedded) }}
  - name: YANSHI_QDRANT_URL
    value: {{ $values.qdrant.url | default (printf "http://%s-qdrant:6333" $release) | quote }}
  - name: YANSHI_QDRANT_API_KEY
    {{ include "yanshi.secretKey" (list $root "qdrant" "QDRANT_API_KEY") }}
  {{- end }}
  {{- if and (has "s3" $kinds) (not (include "yanshi.hasMediaVolume" $root)) }}
  - { name: YANSHI_MEDIA__S3_URL, value: {{ quote $values.settings.media.s3_url }} }
  {{- end }}
  {{- range $own.env }}
  - {{ toJson . }}
  {{- end }}
volumeMounts:
  - { name: settings, mountPath: /etc/yanshi, readOnly: true }
  - { name: data, mountPath: /data }
  - { name: tmp, mountPath: /tmp }
  {{- if has $part (list "backup" "restore") }}
  - { name: backups, mountPath: /backups }
  {{- end }}
  {{- range $own.volumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{/* For a pod that runs once. Some network plugins, k3s's among them, refuse a new pod at first. */}}
{{- define "yanshi.awaitPolicies" -}}
{{- if .Values.networkPolicy.enabled -}}
initContainers:
  - name: await-policies
    {{- include "yanshi.image" . | nindent 4 }}
    {{- include "yanshi.confined" . | nindent 4 }}
    command: [sleep, "10"]
    resources: { requests: { cpu: 10m, memory: 16Mi }, limits: { memory: 64Mi } }
{{- end }}
{{- end }}

{{/* Several pods can mount a ReadWriteOnce volume only from one node. */}}
{{- define "yanshi.sharesNode" -}}
{{- $isPinned := and (include "yanshi.hasMediaVolume" (first .)) (eq (first .).Values.media.accessMode "ReadWriteOnce") }}
{{- if or (has (last .) (list "backup" "restore")) (and $isPinned (eq (last .) "outbox")) }}true{{ end }}
{{- end }}

{{- define "yanshi.podLabels" -}}
{{ include "yanshi.selector" . }}
{{- if include "yanshi.sharesNode" . }}
yanshi/shares-node: {{ (first .).Release.Name }}
{{- end }}
{{- end }}

{{/* A change to the settings, or to a secret among them, replaces the pods. */}}
{{- define "yanshi.checksum" -}}
checksum/settings: {{ list (include (print .Template.BasePath "/settings.yaml") .) .Values.settings .Values.nats.token .Values.qdrant.apiKey | toJson | sha256sum }}
{{- end }}

{{- define "yanshi.pod" -}}
{{- $root := first . }}
{{- $part := last . }}
{{- $release := $root.Release.Name }}
{{- include "yanshi.podDefaults" (list $root 10001) }}
{{- if include "yanshi.sharesNode" . }}
affinity:
  podAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector: { matchLabels: { yanshi/shares-node: {{ $release }} } }
{{- end }}
volumes:
  - { name: settings, configMap: { name: {{ $release }}-settings } }
  {{- if and (has $part (list "outbox" "backup" "restore")) (include "yanshi.hasMediaVolume" $root) }}
  - { name: data, persistentVolumeClaim: { claimName: {{ $release }}-media } }
  {{- else if and (eq $part "memory") $root.Values.qdrant.embedded }}
  - { name: data, persistentVolumeClaim: { claimName: {{ $release }}-index } }
  {{- else }}
  - { name: data, emptyDir: {} }
  {{- end }}
  - { name: tmp, emptyDir: {} }
  {{- if has $part (list "backup" "restore") }}
  - { name: backups, persistentVolumeClaim: { claimName: {{ $release }}-backups } }
  {{- end }}
  {{- range dig $part "volumes" list $root.Values.services }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{/* Takes (list $ PORT). */}}
{{- define "yanshi.natsServers" -}}
{{- $name := printf "%s-nats" (first .).Release.Name }}
{{- range $number := until (int (first .).Values.nats.replicas) }}
  {{- if $number }},{{ end }}nats://{{ $name }}-{{ $number }}.{{ $name }}:{{ last $ }}
{{- end }}
{{- end }}
