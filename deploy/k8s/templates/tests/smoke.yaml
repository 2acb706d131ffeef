{{- $part := list . "test" }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "yanshi.pod" $part | nindent 2 }}
  restartPolicy: Never
  {{- include "yanshi.awaitPolicies" . | nindent 2 }}
  containers:
    - {{ include "yanshi.container" $part | indent 6 | trim }}
      command: [yanshi, smoke]
      resources: {{ toJson .Values.services.console.resources }}
