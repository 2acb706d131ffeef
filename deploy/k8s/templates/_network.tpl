{{/* Takes (list $ PART). */}}
{{- define "yanshi.peer" -}}
{{- toJson (dict "podSelector" (dict "matchLabels" (include "yanshi.selector" . | fromYaml))) }}
{{- end }}

{{/* Every address but the ranges given, and link-local ones, where clouds hand out credentials. */}}
{{- define "yanshi.anywhereBut" -}}
{{- $v4 := list "169.254.0.0/16" }}
{{- $v6 := list "fe80::/10" }}
{{- range . }}
  {{- if contains ":" . }}{{ $v6 = append $v6 . }}{{ else }}{{ $v4 = append $v4 . }}{{ end }}
{{- end }}
{{- toJson (list (dict "ipBlock" (dict "cidr" "0.0.0.0/0" "except" $v4)) (dict "ipBlock" (dict "cidr" "::/0" "except" $v6))) }}
{{- end }}

{{/* Takes (list URLS DEFAULT_PORT), and gives a rule's ports. */}}
{{- define "yanshi.portsOf" -}}
{{- $ports := list }}
{{- range splitList "," (first .) }}
  {{- $port := regexFind ":[0-9]+$" (urlParse (trim .)).host | trimPrefix ":" | default (last $) }}
  {{- $ports = append $ports (dict "port" (int $port)) }}
{{- end }}
{{- toJson (uniq $ports) }}
{{- end }}
