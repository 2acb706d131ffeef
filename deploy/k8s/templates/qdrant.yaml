{{- if and .Values.qdrant.embedded .Values.qdrant.url }}
  {{- fail "Set qdrant.embedded or qdrant.url, not both." }}
{{- end }}
{{- if include "yanshi.hasQdrant" . }}
{{- $part := list . "qdrant" }}
{{ include "yanshi.storeService" (append $part 6333) }}
---
# One server is enough: the index is rebuilt from SQL, and replies go on without it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
spec:
  serviceName: {{ .Release.Name }}-qdrant
  replicas: 1
  selector:
    matchLabels:
      {{- include "yanshi.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "yanshi.selector" $part | nindent 8 }}
    spec:
      {{- include "yanshi.podDefaults" (list . 1000) | nindent 6 }}
      containers:
        - name: qdrant
          image: {{ .Values.registry }}/{{ .Values.qdrant.image }}
          {{- include "yanshi.confined" . | nindent 10 }}
          env:
            - name: QDRANT__SERVICE__API_KEY
              {{ include "yanshi.secretKey" (append $part "QDRANT_API_KEY") }}
            - { name: QDRANT__TELEMETRY_DISABLED, value: "true" }
            # By default it is written beside the program.
            - { name: QDRANT_INIT_FILE_PATH, value: /tmp/initialized }
          ports:
            - { name: client, containerPort: 6333 }
          readinessProbe:
            httpGet: { path: /readyz, port: client }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.qdrant.resources }}
          volumeMounts:
            - { name: data, mountPath: /qdrant/storage }
            - { name: snapshots, mountPath: /qdrant/snapshots }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: snapshots, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        {{- include "yanshi.claim" (list . .Values.qdrant.storage "ReadWriteOnce") | nindent 8 }}
{{- end }}
