{{- $routes := dict "webhooks" (dict "/hooks" "ingest" "/media" "outbox") "console" (dict "/" "console") }}
{{- with .Values.ingress.webhooks.host }}
  {{- if eq . $.Values.ingress.console.host }}
    {{- fail "Give the console a host of its own: the webhooks' is open to the world." }}
  {{- end }}
{{- end }}
{{- range $name, $ingress := .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "yanshi.metadata" (list $ $name) | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- if .tls }}
  tls:
    - hosts: [{{ .host }}]
      {{- with .tlsSecret }}
      secretName: {{ . }}
      {{- end }}
  {{- end }}
  rules:
    - host: {{ .host }}
      http:
        paths:
          {{- range $path, $service := get $routes $name }}
          - path: {{ $path }}
            pathType: Prefix
            backend: { service: { name: {{ $.Release.Name }}-{{ $service }}, port: { name: http } } }
          {{- end }}
{{- end }}
{{- end }}
