{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $services := include "yanshi.services" . | splitList " " }}
{{- $stateful := include "yanshi.statefulServices" . | splitList " " }}
{{- $jobs := ternary (list "backup" "restore") list .Values.backup.enabled }}
{{- $outside := concat (include "yanshi.anywhereBut" $policy.endpoint.cidrs | fromJsonArray) $policy.inCluster }}
{{- $endpointPods := list }}
{{- with $policy.endpoint.podLabels }}
  {{- $namespace := dict "kubernetes.io/metadata.name" ($policy.endpoint.namespace | default $.Release.Namespace) }}
  {{- $endpointPods = list (dict "podSelector" (dict "matchLabels" .) "namespaceSelector" (dict "matchLabels" $namespace)) }}
{{- end }}

{{- /* Who calls whom. One with a `url` is not part of this release. */}}
{{- $calls := list
  (dict "from" (list "console") "to" $stateful "port" 8520)
  (dict "from" (list "ingest" "responder" "memory" "test") "to" (list "console") "port" 8520)
  (dict "from" (concat $stateful $jobs) "to" (list "postgresql") "port" 5432 "url" .Values.postgresql.url)
  (dict "from" (concat $stateful (without $jobs "backup")) "to" (list "nats") "port" 4222 "url" .Values.nats.url)
}}
{{- if not .Values.nats.url }}
  {{- $calls = append $calls (dict "from" (list "nats") "to" (list "nats") "port" 6222) }}
{{- end }}
{{- if not .Values.qdrant.embedded }}
  {{- $calls = append $calls (dict "from" (list "memory") "to" (list "qdrant") "port" 6333 "url" .Values.qdrant.url) }}
{{- end }}
{{- if not (include "yanshi.hasMediaVolume" .) }}
  {{- $s3 := .Values.settings.media.s3_endpoint | default "https://s3" }}
  {{- $calls = append $calls (dict "from" $jobs "to" list "port" (ternary 443 80 (hasPrefix "https" $s3)) "url" $s3) }}
{{- end }}
{{- $parts := list }}
{{- range $calls }}
  {{- $parts = concat $parts .from (ternary .to list (empty .url)) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "yanshi.metadata" (list . "deny") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "yanshi.selector" (list . "") | nindent 6 }}
  policyTypes: [Ingress, Egress]
{{- range $part := uniq $parts }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "yanshi.metadata" (list $ $part) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "yanshi.selector" (list $ $part) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- $in := list }}
  {{- $out := list }}
  {{- $http := list (dict "port" 8520) }}
  {{- range $call := $calls }}
    {{- $ports := include "yanshi.portsOf" (list (.url | default "") .port) | fromJsonArray }}
    {{- $peers := dict }}
    {{- range $end := list "from" "to" }}
      {{- $found := list }}
      {{- range get $call $end }}{{ $found = append $found (include "yanshi.peer" (list $ .) | fromJson) }}{{ end }}
      {{- $_ := set $peers $end $found }}
    {{- end }}
    {{- if has $part .to }}{{ $in = append $in (dict "from" $peers.from "ports" $ports) }}{{ end }}
    {{- if has $part .from }}{{ $out = append $out (dict "to" (ternary $peers.to $outside (empty .url)) "ports" $ports) }}{{ end }}
  {{- end }}
  {{- if and $out $policy.dns }}
    {{- $out = append $out (dict "to" $policy.dns "ports" (list (dict "port" 53) (dict "port" 53 "protocol" "UDP"))) }}
  {{- end }}
  {{- /* Models and tools. */}}
  {{- if has $part (list "judge" "responder" "memory") }}
    {{- $out = append $out (dict "to" $outside) }}
  {{- else if eq $part "outbox" }}
    {{- $out = append $out (dict "to" (concat (include "yanshi.anywhereBut" list | fromJsonArray) $policy.inCluster $endpointPods)) }}
  {{- end }}
  {{- if and (has $part $services) $policy.prometheus }}
    {{- $in = append $in (dict "from" $policy.prometheus "ports" $http) }}
  {{- end }}
  {{- if or (and $.Values.ingress.webhooks.host (has $part (list "ingest" "outbox"))) (and $.Values.ingress.console.host (eq $part "console")) }}
    {{- $in = append $in (merge (dict "ports" $http) (ternary dict (dict "from" $policy.ingressController) (empty $policy.ingressController))) }}
  {{- end }}
  {{- if and (eq $part "console") (include "yanshi.hasPublicPort" $) }}
    {{- $in = append $in (dict "from" $endpointPods "ports" (list (dict "port" 8521))) }}
  {{- end }}
  {{- with $in }}
  ingress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $out }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- with $policy.endpoint.podLabels }}
---
# Some network plugins count a pod's address as part of 0.0.0.0/0, so the endpoint is guarded too.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "yanshi.metadata" (list $ "endpoint") | nindent 2 }}
  namespace: {{ $policy.endpoint.namespace | default $.Release.Namespace }}
spec:
  podSelector: { matchLabels: {{ toJson . }} }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: {{ $.Release.Namespace }} } }
          podSelector:
            matchLabels:
              {{- include "yanshi.selector" (list $ "outbox") | nindent 14 }}
{{- end }}
{{- end }}
