{{- define "yanshi.natsConfig" -}}
server_name: $SERVER_NAME
listen: "0.0.0.0:4222"
http: "0.0.0.0:8222"
authorization { token: $QUOTED_TOKEN }
jetstream { store_dir: "/data", max_memory_store: 64MB, max_file_store: 1GB }
{{- if gt (int .Values.nats.replicas) 1 }}
cluster {
  name: yanshi
  listen: "0.0.0.0:6222"
  no_advertise: true
  authorization { user: route, password: $QUOTED_ROUTE_PASSWORD }
  routes: $ROUTES
}
{{- end }}
{{- end }}

{{- if not .Values.nats.url }}
{{- $part := list . "nats" }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
data:
  nats.conf: |
    {{- include "yanshi.natsConfig" . | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
spec:
  clusterIP: None
  # The servers must find each other to become ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "yanshi.selector" $part | nindent 4 }}
  ports:
    - { name: client, port: 4222 }
    - { name: cluster, port: 6222 }
---
{{ include "yanshi.disruptionBudget" $part }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
spec:
  serviceName: {{ .Release.Name }}-nats
  replicas: {{ .Values.nats.replicas }}
  podManagementPolicy: Parallel
  # Time for a restarted server to catch up, before the next one goes.
  minReadySeconds: 10
  selector:
    matchLabels:
      {{- include "yanshi.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "yanshi.selector" $part | nindent 8 }}
      annotations:
        checksum/config: {{ include "yanshi.natsConfig" . | sha256sum }}
    spec:
      {{- include "yanshi.podDefaults" (list . 1000) | nindent 6 }}
      {{- include "yanshi.spread" $part | nindent 6 }}
      containers:
        - name: nats
          image: {{ .Values.registry }}/{{ .Values.nats.image }}
          {{- include "yanshi.confined" . | nindent 10 }}
          command: [nats-server, --config, /etc/nats/nats.conf]
          envFrom:
            - secretRef: { name: {{ include "yanshi.secretName" $part }} }
          env:
            - name: SERVER_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            # The server parses a variable as configuration, in which a bare 4k is a number.
            - { name: QUOTED_TOKEN, value: '"$(NATS_TOKEN)"' }
            - { name: QUOTED_ROUTE_PASSWORD, value: '"$(ROUTE_PASSWORD)"' }
            - name: ROUTES
              value: {{ include "yanshi.natsServers" (list . 6222) | replace "://" "://route:$(ROUTE_PASSWORD)@" | splitList "," | toJson | squote }}
          ports:
            - { name: client, containerPort: 4222 }
            - { name: cluster, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          startupProbe:
            httpGet: { path: /healthz, port: monitor }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: "/healthz?js-server-only=true", port: monitor }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: "/healthz?js-enabled-only=true", port: monitor }
            periodSeconds: 30
            timeoutSeconds: 5
          resources: {{ toJson .Values.nats.resources }}
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - { name: config, configMap: { name: {{ .Release.Name }}-nats } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        {{- include "yanshi.claim" (list . .Values.nats.storage "ReadWriteOnce") | nindent 8 }}
{{- end }}
