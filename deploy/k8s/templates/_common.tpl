{{/* Helpers that concern one part take (list $ PART). A part is a service, a store or a job. */}}

{{- define "yanshi.services" -}} ingest judge responder memory outbox console {{- end }}
{{- define "yanshi.statefulServices" -}} ingest judge responder memory outbox {{- end }}

{{- define "yanshi.selector" -}}
app.kubernetes.io/name: yanshi
app.kubernetes.io/instance: {{ (first .).Release.Name }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "yanshi.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels:
  {{- include "yanshi.selector" . | nindent 2 }}
{{- end }}

{{/* Takes (list $ USER_ID). */}}
{{- define "yanshi.podDefaults" -}}
{{- $values := (first .).Values -}}
automountServiceAccountToken: false
# A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . }}
  {{- end }}
{{- end }}
{{- with $values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with $values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "yanshi.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "yanshi.spread" -}}
topologySpreadConstraints:
  {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ . }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels:
        {{- include "yanshi.selector" $ | nindent 8 }}
  {{- end }}
{{- end }}

{{- define "yanshi.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "yanshi.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "yanshi.selector" . | nindent 6 }}
{{- end }}

{{/* Takes (list $ PART PORT). */}}
{{- define "yanshi.storeService" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "yanshi.metadata" (initial .) | nindent 2 }}
spec:
  selector:
    {{- include "yanshi.selector" (initial .) | nindent 4 }}
  ports:
    - { name: client, port: {{ last . }} }
{{- end }}

{{/* Takes (list $ SIZE ACCESS_MODE). */}}
{{- define "yanshi.claim" -}}
accessModes: [{{ last . }}]
resources: { requests: { storage: {{ index . 1 }} } }
{{- with (first .).Values.storageClass }}
storageClassName: {{ . }}
{{- end }}
{{- end }}

{{- define "yanshi.hasQdrant" -}}
{{- if not (or .Values.qdrant.embedded .Values.qdrant.url) }}true{{ end }}
{{- end }}

{{- define "yanshi.hasMediaVolume" -}}
{{- if not (dig "media" "s3_url" "" .Values.settings) }}true{{ end }}
{{- end }}

{{/* An endpoint inside the cluster needs no Ingress: it calls the console's public listener. */}}
{{- define "yanshi.hasPublicPort" -}}
{{- if and .Values.networkPolicy.endpoint.podLabels (not .Values.ingress.webhooks.host) }}true{{ end }}
{{- end }}
