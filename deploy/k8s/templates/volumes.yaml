{{- $claims := dict }}
{{- if include "yanshi.hasMediaVolume" . }}
  {{- $_ := set $claims "media" (list . .Values.media.storage .Values.media.accessMode) }}
{{- end }}
{{- if .Values.backup.enabled }}
  {{- $_ := set $claims "backups" (list . .Values.backup.storage "ReadWriteOnce") }}
{{- end }}
{{- if .Values.qdrant.embedded }}
  {{- $_ := set $claims "index" (list . .Values.qdrant.storage "ReadWriteOnce") }}
{{- end }}
{{- range $name, $claim := $claims }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "yanshi.metadata" (list $ $name) | nindent 2 }}
  {{- if ne $name "index" }}
  annotations: { helm.sh/resource-policy: keep }
  {{- end }}
spec:
  {{- include "yanshi.claim" $claim | nindent 2 }}
{{- end }}
