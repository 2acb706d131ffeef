{{- if not .Values.postgresql.url }}
{{- $part := list . "postgresql" }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
data:
  roles.sql: |
    {{- .Files.Get "files/roles.sql" | trim | nindent 4 }}
---
{{ include "yanshi.storeService" (append $part 5432) }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "yanshi.metadata" $part | nindent 2 }}
spec:
  serviceName: {{ .Release.Name }}-postgresql
  replicas: 1
  selector:
    matchLabels:
      {{- include "yanshi.selector" $part | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "yanshi.selector" $part | nindent 8 }}
    spec:
      {{- include "yanshi.podDefaults" (list . 999) | nindent 6 }}
      terminationGracePeriodSeconds: 120
      containers:
        - name: postgresql
          image: {{ .Values.registry }}/{{ .Values.postgresql.image }}
          {{- include "yanshi.confined" . | nindent 10 }}
          args:
            - postgres
            {{- range $name, $value := .Values.postgresql.parameters }}
            - {{ printf "--%s=%s" $name (toJson $value | trimAll "\"") | quote }}
            {{- end }}
          envFrom:
            - secretRef: { name: {{ include "yanshi.secretName" $part }} }
          env:
            - { name: POSTGRES_DB, value: yanshi }
            # Without the last option, a forwarded port would need no password.
            - name: POSTGRES_INITDB_ARGS
              value: --encoding=UTF8 --no-locale --data-checksums --auth-local=trust --auth-host=scram-sha-256
            # Below the mount, which is not the server's own.
            - { name: PGDATA, value: /var/lib/postgresql/data/pgdata }
          ports:
            - { name: client, containerPort: 5432 }
          # Over TCP, on which the server that runs roles.sql does not listen.
          readinessProbe:
            exec: { command: [pg_isready, --host=127.0.0.1, --port=5432, --username=postgres] }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.postgresql.resources }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: roles, mountPath: /docker-entrypoint-initdb.d, readOnly: true }
            - { name: socket, mountPath: /var/run/postgresql }
            - { name: shm, mountPath: /dev/shm }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: roles, configMap: { name: {{ .Release.Name }}-postgresql } }
        - { name: socket, emptyDir: {} }
        - { name: shm, emptyDir: { medium: Memory } }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        {{- include "yanshi.claim" (list . .Values.postgresql.storage "ReadWriteOnce") | nindent 8 }}
{{- end }}
