# Written by `make deploy`. Digest: 9cc5db99f5fd416b
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-deny
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: deny
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
  policyTypes: [Ingress, Egress]
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-console
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: console
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: console
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: ingest
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: responder
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: memory
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: test
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 8520
    - from:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: monitoring
      ports:
      - port: 8520
  egress:
    - ports:
      - port: 8520
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: ingest
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: judge
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: responder
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: memory
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: outbox
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-ingest
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: ingest
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: ingest
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: console
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 8520
    - from:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: monitoring
      ports:
      - port: 8520
  egress:
    - ports:
      - port: 8520
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: console
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 5432
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: postgresql
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 4222
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: nats
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-judge
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: judge
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: judge
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: console
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 8520
    - from:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: monitoring
      ports:
      - port: 8520
  egress:
    - ports:
      - port: 5432
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: postgresql
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 4222
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: nats
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
    - to:
      - ipBlock:
          cidr: 0.0.0.0/0
          except:
          - 169.254.0.0/16
      - ipBlock:
          cidr: ::/0
          except:
          - fe80::/10
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-responder
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: responder
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: responder
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: console
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 8520
    - from:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: monitoring
      ports:
      - port: 8520
  egress:
    - ports:
      - port: 8520
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: console
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 5432
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: postgresql
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 4222
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: nats
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
    - to:
      - ipBlock:
          cidr: 0.0.0.0/0
          except:
          - 169.254.0.0/16
      - ipBlock:
          cidr: ::/0
          except:
          - fe80::/10
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-memory
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: memory
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: memory
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: console
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 8520
    - from:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: monitoring
      ports:
      - port: 8520
  egress:
    - ports:
      - port: 8520
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: console
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 5432
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: postgresql
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 4222
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: nats
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 6333
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: qdrant
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
    - to:
      - ipBlock:
          cidr: 0.0.0.0/0
          except:
          - 169.254.0.0/16
      - ipBlock:
          cidr: ::/0
          except:
          - fe80::/10
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-outbox
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: outbox
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: outbox
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: console
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 8520
    - from:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: monitoring
      ports:
      - port: 8520
  egress:
    - ports:
      - port: 5432
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: postgresql
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 4222
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: nats
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
    - to:
      - ipBlock:
          cidr: 0.0.0.0/0
          except:
          - 169.254.0.0/16
      - ipBlock:
          cidr: ::/0
          except:
          - fe80::/10
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-test
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: test
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: test
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
      - port: 8520
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: console
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-backup
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: backup
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: backup
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
      - port: 5432
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: postgresql
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-restore
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: restore
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: restore
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
      - port: 5432
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: postgresql
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 4222
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: nats
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-postgresql
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: postgresql
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: postgresql
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: ingest
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: judge
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: responder
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: memory
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: outbox
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: backup
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: restore
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 5432
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-nats
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: nats
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: nats
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: ingest
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: judge
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: responder
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: memory
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: outbox
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: restore
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 4222
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: nats
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 6222
  egress:
    - ports:
      - port: 6222
      to:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: nats
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
    - ports:
      - port: 53
      - port: 53
        protocol: UDP
      to:
      - namespaceSelector:
          matchLabels:
            kubernetes.io/metadata.name: kube-system
      - ipBlock:
          cidr: 169.254.0.0/16
---
# Source: yanshi/templates/network.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yanshi-qdrant
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: qdrant
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: qdrant
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
      - podSelector:
          matchLabels:
            app.kubernetes.io/component: memory
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/name: yanshi
      ports:
      - port: 6333

---
# Source: yanshi/templates/nats.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: yanshi-nats
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: nats
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: nats
---
# Source: yanshi/templates/services.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: yanshi-ingest
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: ingest
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: ingest
---
# Source: yanshi/templates/services.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: yanshi-judge
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: judge
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: judge
---
# Source: yanshi/templates/services.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: yanshi-responder
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: responder
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: responder
---
# Source: yanshi/templates/services.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: yanshi-memory
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: memory
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: memory
---
# Source: yanshi/templates/services.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: yanshi-console
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: console
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: console

---
# Source: yanshi/templates/nats.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: yanshi-nats
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: nats
data:
  nats.conf: |
    server_name: $SERVER_NAME
    listen: "0.0.0.0:4222"
    http: "0.0.0.0:8222"
    authorization { token: $QUOTED_TOKEN }
    jetstream { store_dir: "/data", max_memory_store: 64MB, max_file_store: 1GB }
    cluster {
      name: yanshi
      listen: "0.0.0.0:6222"
      no_advertise: true
      authorization { user: route, password: $QUOTED_ROUTE_PASSWORD }
      routes: $ROUTES
    }
---
# Source: yanshi/templates/postgresql.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: yanshi-postgresql
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: postgresql
data:
  roles.sql: |
    -- A role and a schema for each service, and no way from one to another's. Run it with psql 15 or
    -- later, as an administrator, in Yanshi's database, with the passwords in the environment.
    -- Running it again sets the passwords anew.
    \set ON_ERROR_STOP on
    \getenv ingest INGEST_PASSWORD
    \getenv judge JUDGE_PASSWORD
    \getenv responder RESPONDER_PASSWORD
    \getenv memory MEMORY_PASSWORD
    \getenv outbox OUTBOX_PASSWORD
    \getenv backup BACKUP_PASSWORD
    \getenv restore RESTORE_PASSWORD
    
    BEGIN;
    CREATE TEMPORARY TABLE wanted (name, password, is_service) ON COMMIT DROP AS VALUES
      ('yanshi_ingest', :'ingest', true),
      ('yanshi_judge', :'judge', true),
      ('yanshi_responder', :'responder', true),
      ('yanshi_memory', :'memory', true),
      ('yanshi_outbox', :'outbox', true),
      ('yanshi_backup', :'backup', false),
      ('yanshi_restore', :'restore', false);
    
    SELECT format('CREATE ROLE %I LOGIN', name) FROM wanted WHERE to_regrole(name) IS NULL \gexec
    SELECT format('ALTER ROLE %I PASSWORD %L', name, password),
           format('GRANT CONNECT ON DATABASE %I TO %I', current_database(), name)
    FROM wanted \gexec
    
    -- An administrator who is no superuser can give a schema only to a role that they belong to.
    SELECT format('GRANT %I TO CURRENT_USER', name),
           format('CREATE SCHEMA IF NOT EXISTS %1$I AUTHORIZATION %1$I', name),
           -- A backup reads everything, and a restore acts as each service in turn.
           format('GRANT USAGE ON SCHEMA %I TO yanshi_backup', name),
           format('GRANT SELECT ON ALL TABLES IN SCHEMA %I TO yanshi_backup', name),
           format('ALTER DEFAULT PRIVILEGES FOR ROLE %1$I IN SCHEMA %1$I'
                  ' GRANT SELECT ON TABLES TO yanshi_backup', name),
           format('GRANT %I TO yanshi_restore', name)
    FROM wanted WHERE is_service \gexec
    COMMIT;
---
# Source: yanshi/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: yanshi-settings
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: settings
data:
  yanshi.toml: |
    console_hosts = ["yanshi-console"]
    data_dir = "/data"
    host = "0.0.0.0"
    nats_replicas = 3
    port = 8520

    [services]
    "console" = "http://yanshi-console:8520"
    "ingest" = "http://yanshi-ingest:8520"
    "judge" = "http://yanshi-judge:8520"
    "memory" = "http://yanshi-memory:8520"
    "outbox" = "http://yanshi-outbox:8520"
    "responder" = "http://yanshi-responder:8520"

---
# Source: yanshi/templates/volumes.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: yanshi-backups
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: backups
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 50Gi } }
---
# Source: yanshi/templates/volumes.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: yanshi-media
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: media
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 20Gi } }

---
# Source: yanshi/templates/nats.yaml
apiVersion: v1
kind: Service
metadata:
  name: yanshi-nats
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: nats
spec:
  clusterIP: None
  # The servers must find each other to become ready.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: nats
  ports:
    - { name: client, port: 4222 }
    - { name: cluster, port: 6222 }
---
# Source: yanshi/templates/postgresql.yaml
apiVersion: v1
kind: Service
metadata:
  name: yanshi-postgresql
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: postgresql
spec:
  selector:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: postgresql
  ports:
    - { name: client, port: 5432 }
---
# Source: yanshi/templates/qdrant.yaml
apiVersion: v1
kind: Service
metadata:
  name: yanshi-qdrant
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: qdrant
spec:
  selector:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: qdrant
  ports:
    - { name: client, port: 6333 }
---
# Source: yanshi/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: yanshi-ingest
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: ingest
spec:
  selector:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: ingest
  ports:
    - { name: http, port: 8520, targetPort: http }
---
# Source: yanshi/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: yanshi-judge
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: judge
spec:
  selector:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: judge
  ports:
    - { name: http, port: 8520, targetPort: http }
---
# Source: yanshi/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: yanshi-responder
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: responder
spec:
  selector:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: responder
  ports:
    - { name: http, port: 8520, targetPort: http }
---
# Source: yanshi/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: yanshi-memory
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: memory
spec:
  selector:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: memory
  ports:
    - { name: http, port: 8520, targetPort: http }
---
# Source: yanshi/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: yanshi-outbox
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: outbox
spec:
  selector:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: outbox
  ports:
    - { name: http, port: 8520, targetPort: http }
---
# Source: yanshi/templates/services.yaml
apiVersion: v1
kind: Service
metadata:
  name: yanshi-console
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: console
spec:
  selector:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: console
  ports:
    - { name: http, port: 8520, targetPort: http }
---
# Source: yanshi/templates/services.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: yanshi-ingest
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: ingest
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: ingest
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: ingest
      annotations:
        checksum/settings: 9afc3d9d7b416e131aa1cb85e8837407c9179f4ab2dd33ac083f2924af9bbeb8
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: settings, configMap: { name: yanshi-settings } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: ingest
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: ingest
      # The preStop, then open requests, then work in flight: for the outbox, a whole send.
      terminationGracePeriodSeconds: 30
      containers:
        - name: ingest
          image: yanshi:0.2.0
          imagePullPolicy: IfNotPresent
          # Where every `yanshi` command finds yanshi.toml, also under `kubectl exec`.
          workingDir: /etc/yanshi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - secretRef: { name: yanshi-admin }
            - secretRef: { name: yanshi-hooks }
          env:
            - { name: TMPDIR, value: /tmp }
            - name: YANSHI_DATABASE_URL
              value: "postgresql://yanshi-postgresql:5432/yanshi"
            - { name: PGUSER, value: yanshi_ingest }
            - name: PGPASSWORD
              valueFrom: { secretKeyRef: { name: yanshi-postgresql, key: INGEST_PASSWORD } }
            - name: NATS_TOKEN
              valueFrom: { secretKeyRef: { name: yanshi-nats, key: NATS_TOKEN } }
            - name: YANSHI_NATS_URL
              value: "nats://$(NATS_TOKEN)@yanshi-nats-0.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-1.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-2.yanshi-nats:4222"
          volumeMounts:
            - { name: settings, mountPath: /etc/yanshi, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
          command: [yanshi, serve, ingest]
          ports:
            - { name: http, containerPort: 8520 }
          # It answers once its schema is migrated, which can take a while.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            # Not /readyz: ingest archives while NATS is down, and the console shows what is down.
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # It goes on serving until every proxy has heard that it is leaving.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          resources: {"limits":{"memory":"768Mi"},"requests":{"cpu":"100m","memory":"128Mi"}}
---
# Source: yanshi/templates/services.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: yanshi-judge
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: judge
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: judge
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: judge
      annotations:
        checksum/settings: 9afc3d9d7b416e131aa1cb85e8837407c9179f4ab2dd33ac083f2924af9bbeb8
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: settings, configMap: { name: yanshi-settings } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: judge
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: judge
      # The preStop, then open requests, then work in flight: for the outbox, a whole send.
      terminationGracePeriodSeconds: 30
      containers:
        - name: judge
          image: yanshi:0.2.0
          imagePullPolicy: IfNotPresent
          # Where every `yanshi` command finds yanshi.toml, also under `kubectl exec`.
          workingDir: /etc/yanshi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - secretRef: { name: yanshi-admin }
            - secretRef: { name: yanshi-models }
          env:
            - { name: TMPDIR, value: /tmp }
            - name: YANSHI_DATABASE_URL
              value: "postgresql://yanshi-postgresql:5432/yanshi"
            - { name: PGUSER, value: yanshi_judge }
            - name: PGPASSWORD
              valueFrom: { secretKeyRef: { name: yanshi-postgresql, key: JUDGE_PASSWORD } }
            - name: NATS_TOKEN
              valueFrom: { secretKeyRef: { name: yanshi-nats, key: NATS_TOKEN } }
            - name: YANSHI_NATS_URL
              value: "nats://$(NATS_TOKEN)@yanshi-nats-0.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-1.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-2.yanshi-nats:4222"
          volumeMounts:
            - { name: settings, mountPath: /etc/yanshi, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
          command: [yanshi, serve, judge]
          ports:
            - { name: http, containerPort: 8520 }
          # It answers once its schema is migrated, which can take a while.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # It goes on serving until every proxy has heard that it is leaving.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          resources: {"limits":{"memory":"512Mi"},"requests":{"cpu":"150m","memory":"128Mi"}}
---
# Source: yanshi/templates/services.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: yanshi-responder
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: responder
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: responder
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: responder
      annotations:
        checksum/settings: 9afc3d9d7b416e131aa1cb85e8837407c9179f4ab2dd33ac083f2924af9bbeb8
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: settings, configMap: { name: yanshi-settings } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: responder
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: responder
      # The preStop, then open requests, then work in flight: for the outbox, a whole send.
      terminationGracePeriodSeconds: 30
      containers:
        - name: responder
          image: yanshi:0.2.0
          imagePullPolicy: IfNotPresent
          # Where every `yanshi` command finds yanshi.toml, also under `kubectl exec`.
          workingDir: /etc/yanshi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - secretRef: { name: yanshi-admin }
            - secretRef: { name: yanshi-models }
            - secretRef: { name: yanshi-tools }
          env:
            - { name: TMPDIR, value: /tmp }
            - name: YANSHI_DATABASE_URL
              value: "postgresql://yanshi-postgresql:5432/yanshi"
            - { name: PGUSER, value: yanshi_responder }
            - name: PGPASSWORD
              valueFrom: { secretKeyRef: { name: yanshi-postgresql, key: RESPONDER_PASSWORD } }
            - name: NATS_TOKEN
              valueFrom: { secretKeyRef: { name: yanshi-nats, key: NATS_TOKEN } }
            - name: YANSHI_NATS_URL
              value: "nats://$(NATS_TOKEN)@yanshi-nats-0.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-1.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-2.yanshi-nats:4222"
          volumeMounts:
            - { name: settings, mountPath: /etc/yanshi, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
          command: [yanshi, serve, responder]
          ports:
            - { name: http, containerPort: 8520 }
          # It answers once its schema is migrated, which can take a while.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # It goes on serving until every proxy has heard that it is leaving.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          resources: {"limits":{"memory":"768Mi"},"requests":{"cpu":"50m","memory":"128Mi"}}
---
# Source: yanshi/templates/services.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: yanshi-memory
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: memory
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: memory
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: memory
      annotations:
        checksum/settings: 9afc3d9d7b416e131aa1cb85e8837407c9179f4ab2dd33ac083f2924af9bbeb8
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: settings, configMap: { name: yanshi-settings } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: memory
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: memory
      # The preStop, then open requests, then work in flight: for the outbox, a whole send.
      terminationGracePeriodSeconds: 30
      containers:
        - name: memory
          image: yanshi:0.2.0
          imagePullPolicy: IfNotPresent
          # Where every `yanshi` command finds yanshi.toml, also under `kubectl exec`.
          workingDir: /etc/yanshi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - secretRef: { name: yanshi-admin }
            - secretRef: { name: yanshi-models }
          env:
            - { name: TMPDIR, value: /tmp }
            - name: YANSHI_DATABASE_URL
              value: "postgresql://yanshi-postgresql:5432/yanshi"
            - { name: PGUSER, value: yanshi_memory }
            - name: PGPASSWORD
              valueFrom: { secretKeyRef: { name: yanshi-postgresql, key: MEMORY_PASSWORD } }
            - name: NATS_TOKEN
              valueFrom: { secretKeyRef: { name: yanshi-nats, key: NATS_TOKEN } }
            - name: YANSHI_NATS_URL
              value: "nats://$(NATS_TOKEN)@yanshi-nats-0.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-1.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-2.yanshi-nats:4222"
            - name: YANSHI_QDRANT_URL
              value: "http://yanshi-qdrant:6333"
            - name: YANSHI_QDRANT_API_KEY
              valueFrom: { secretKeyRef: { name: yanshi-qdrant, key: QDRANT_API_KEY } }
          volumeMounts:
            - { name: settings, mountPath: /etc/yanshi, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
          command: [yanshi, serve, memory]
          ports:
            - { name: http, containerPort: 8520 }
          # It answers once its schema is migrated, which can take a while.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # It goes on serving until every proxy has heard that it is leaving.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          resources: {"limits":{"memory":"1Gi"},"requests":{"cpu":"100m","memory":"224Mi"}}
---
# Source: yanshi/templates/services.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: yanshi-outbox
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: outbox
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: outbox
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: outbox
        yanshi/shares-node: yanshi
      annotations:
        checksum/settings: 9afc3d9d7b416e131aa1cb85e8837407c9179f4ab2dd33ac083f2924af9bbeb8
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: { matchLabels: { yanshi/shares-node: yanshi } }
      volumes:
        - { name: settings, configMap: { name: yanshi-settings } }
        - { name: data, persistentVolumeClaim: { claimName: yanshi-media } }
        - { name: tmp, emptyDir: {} }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: outbox
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: outbox
      # The preStop, then open requests, then work in flight: for the outbox, a whole send.
      terminationGracePeriodSeconds: 60
      containers:
        - name: outbox
          image: yanshi:0.2.0
          imagePullPolicy: IfNotPresent
          # Where every `yanshi` command finds yanshi.toml, also under `kubectl exec`.
          workingDir: /etc/yanshi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - secretRef: { name: yanshi-admin }
            - secretRef: { name: yanshi-hooks }
            - secretRef: { name: yanshi-endpoints }
            - secretRef: { name: yanshi-alerts }
            - secretRef: { name: yanshi-s3 }
          env:
            - { name: TMPDIR, value: /tmp }
            - name: YANSHI_DATABASE_URL
              value: "postgresql://yanshi-postgresql:5432/yanshi"
            - { name: PGUSER, value: yanshi_outbox }
            - name: PGPASSWORD
              valueFrom: { secretKeyRef: { name: yanshi-postgresql, key: OUTBOX_PASSWORD } }
            - name: NATS_TOKEN
              valueFrom: { secretKeyRef: { name: yanshi-nats, key: NATS_TOKEN } }
            - name: YANSHI_NATS_URL
              value: "nats://$(NATS_TOKEN)@yanshi-nats-0.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-1.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-2.yanshi-nats:4222"
          volumeMounts:
            - { name: settings, mountPath: /etc/yanshi, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
          command: [yanshi, serve, outbox]
          ports:
            - { name: http, containerPort: 8520 }
          # It answers once its schema is migrated, which can take a while.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # It goes on serving until every proxy has heard that it is leaving.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          resources: {"limits":{"memory":"768Mi"},"requests":{"cpu":"50m","memory":"160Mi"}}
---
# Source: yanshi/templates/services.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: yanshi-console
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: console
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: console
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: console
      annotations:
        checksum/settings: 9afc3d9d7b416e131aa1cb85e8837407c9179f4ab2dd33ac083f2924af9bbeb8
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: settings, configMap: { name: yanshi-settings } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: console
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: console
      # The preStop, then open requests, then work in flight: for the outbox, a whole send.
      terminationGracePeriodSeconds: 30
      containers:
        - name: console
          image: yanshi:0.2.0
          imagePullPolicy: IfNotPresent
          # Where every `yanshi` command finds yanshi.toml, also under `kubectl exec`.
          workingDir: /etc/yanshi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - secretRef: { name: yanshi-admin }
          env:
            - { name: TMPDIR, value: /tmp }
            # For commands under `kubectl exec`: no policy lets a console call its own Service.
            - { name: YANSHI_SERVICES__CONSOLE, value: "http://127.0.0.1:8520" }
          volumeMounts:
            - { name: settings, mountPath: /etc/yanshi, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
          command: [yanshi, serve, console]
          ports:
            - { name: http, containerPort: 8520 }
          # It answers once its schema is migrated, which can take a while.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            # Not /readyz: ingest archives while NATS is down, and the console shows what is down.
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          # It goes on serving until every proxy has heard that it is leaving.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          resources: {"limits":{"memory":"512Mi"},"requests":{"cpu":"20m","memory":"128Mi"}}
---
# Source: yanshi/templates/backup.yaml
# Sleeps beside the backups, for `kubectl cp` and `kubectl exec -- yanshi restore`. It also binds
# their volume, which `helm install --wait` would otherwise wait for until the first night.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: yanshi-restore
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: restore
spec:
  serviceName: yanshi-restore
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: restore
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: restore
        yanshi/shares-node: yanshi
      annotations:
        checksum/settings: 9afc3d9d7b416e131aa1cb85e8837407c9179f4ab2dd33ac083f2924af9bbeb8
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: { matchLabels: { yanshi/shares-node: yanshi } }
      volumes:
        - { name: settings, configMap: { name: yanshi-settings } }
        - { name: data, persistentVolumeClaim: { claimName: yanshi-media } }
        - { name: tmp, emptyDir: {} }
        - { name: backups, persistentVolumeClaim: { claimName: yanshi-backups } }
      terminationGracePeriodSeconds: 1
      containers:
        - name: restore
          image: yanshi:0.2.0
          imagePullPolicy: IfNotPresent
          # Where every `yanshi` command finds yanshi.toml, also under `kubectl exec`.
          workingDir: /etc/yanshi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          envFrom:
            - secretRef: { name: yanshi-s3 }
          env:
            - { name: TMPDIR, value: /tmp }
            - name: YANSHI_DATABASE_URL
              value: "postgresql://yanshi-postgresql:5432/yanshi"
            - { name: PGUSER, value: yanshi_restore }
            - name: PGPASSWORD
              valueFrom: { secretKeyRef: { name: yanshi-postgresql, key: RESTORE_PASSWORD } }
            - name: NATS_TOKEN
              valueFrom: { secretKeyRef: { name: yanshi-nats, key: NATS_TOKEN } }
            - name: YANSHI_NATS_URL
              value: "nats://$(NATS_TOKEN)@yanshi-nats-0.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-1.yanshi-nats:4222,nats://$(NATS_TOKEN)@yanshi-nats-2.yanshi-nats:4222"
          volumeMounts:
            - { name: settings, mountPath: /etc/yanshi, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            - { name: backups, mountPath: /backups }
          command: [sleep, infinity]
          resources: {"limits":{"memory":"1Gi"},"requests":{"cpu":"10m","memory":"32Mi"}}

---
# Source: yanshi/templates/nats.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: yanshi-nats
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: nats
spec:
  serviceName: yanshi-nats
  replicas: 3
  podManagementPolicy: Parallel
  # Time for a restarted server to catch up, before the next one goes.
  minReadySeconds: 10
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: nats
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: nats
      annotations:
        checksum/config: 9150854d14148965e4850a67f98f0fe7efaf6f0b5e37febbab8fc833c7898466
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: nats
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: yanshi
              app.kubernetes.io/instance: yanshi
              app.kubernetes.io/component: nats
      containers:
        - name: nats
          image: docker.io/library/nats:2.14.10-alpine
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          command: [nats-server, --config, /etc/nats/nats.conf]
          envFrom:
            - secretRef: { name: yanshi-nats }
          env:
            - name: SERVER_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            # The server parses a variable as configuration, in which a bare 4k is a number.
            - { name: QUOTED_TOKEN, value: '"$(NATS_TOKEN)"' }
            - { name: QUOTED_ROUTE_PASSWORD, value: '"$(ROUTE_PASSWORD)"' }
            - name: ROUTES
              value: '["nats://route:$(ROUTE_PASSWORD)@yanshi-nats-0.yanshi-nats:6222","nats://route:$(ROUTE_PASSWORD)@yanshi-nats-1.yanshi-nats:6222","nats://route:$(ROUTE_PASSWORD)@yanshi-nats-2.yanshi-nats:6222"]'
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
          resources: {"limits":{"memory":"512Mi"},"requests":{"cpu":"75m","memory":"64Mi"}}
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - { name: config, configMap: { name: yanshi-nats } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 2Gi } }

---
# Source: yanshi/templates/postgresql.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: yanshi-postgresql
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: postgresql
spec:
  serviceName: yanshi-postgresql
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: postgresql
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: postgresql
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      terminationGracePeriodSeconds: 120
      containers:
        - name: postgresql
          image: docker.io/library/postgres:17.11-trixie
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          args:
            - postgres
            - "--max_connections=200"
            - "--shared_buffers=256MB"
          envFrom:
            - secretRef: { name: yanshi-postgresql }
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
          resources: {"limits":{"memory":"2Gi"},"requests":{"cpu":"250m","memory":"512Mi"}}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: roles, mountPath: /docker-entrypoint-initdb.d, readOnly: true }
            - { name: socket, mountPath: /var/run/postgresql }
            - { name: shm, mountPath: /dev/shm }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: roles, configMap: { name: yanshi-postgresql } }
        - { name: socket, emptyDir: {} }
        - { name: shm, emptyDir: { medium: Memory } }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 20Gi } }

---
# Source: yanshi/templates/qdrant.yaml
# One server is enough: the index is rebuilt from SQL, and replies go on without it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: yanshi-qdrant
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: qdrant
spec:
  serviceName: yanshi-qdrant
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: yanshi
      app.kubernetes.io/instance: yanshi
      app.kubernetes.io/component: qdrant
  template:
    metadata:
      labels:
        app.kubernetes.io/name: yanshi
        app.kubernetes.io/instance: yanshi
        app.kubernetes.io/component: qdrant
    spec:
      automountServiceAccountToken: false
      # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: qdrant
          image: docker.io/qdrant/qdrant:v1.20.2-unprivileged
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          env:
            - name: QDRANT__SERVICE__API_KEY
              valueFrom: { secretKeyRef: { name: yanshi-qdrant, key: QDRANT_API_KEY } }
            - { name: QDRANT__TELEMETRY_DISABLED, value: "true" }
            # By default it is written beside the program.
            - { name: QDRANT_INIT_FILE_PATH, value: /tmp/initialized }
          ports:
            - { name: client, containerPort: 6333 }
          readinessProbe:
            httpGet: { path: /readyz, port: client }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {"limits":{"memory":"2Gi"},"requests":{"cpu":"100m","memory":"256Mi"}}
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
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }

---
# Source: yanshi/templates/backup.yaml
apiVersion: batch/v1
kind: CronJob
metadata:
  name: yanshi-backup
  labels:
    app.kubernetes.io/name: yanshi
    app.kubernetes.io/instance: yanshi
    app.kubernetes.io/component: backup
spec:
  schedule: "30 3 * * *"
  timeZone: Asia/Shanghai
  concurrencyPolicy: Forbid
  suspend: false
  jobTemplate:
    spec:
      backoffLimit: 2
      # One that hangs must not hold off the next night's.
      activeDeadlineSeconds: 43200
      template:
        metadata:
          labels:
            app.kubernetes.io/name: yanshi
            app.kubernetes.io/instance: yanshi
            app.kubernetes.io/component: backup
            yanshi/shares-node: yanshi
        spec:
          automountServiceAccountToken: false
          # A Service's link, such as YANSHI_JUDGE_PORT, would be read as a setting.
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: { type: RuntimeDefault }
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector: { matchLabels: { yanshi/shares-node: yanshi } }
          volumes:
            - { name: settings, configMap: { name: yanshi-settings } }
            - { name: data, persistentVolumeClaim: { claimName: yanshi-media } }
            - { name: tmp, emptyDir: {} }
            - { name: backups, persistentVolumeClaim: { claimName: yanshi-backups } }
          restartPolicy: Never
          initContainers:
            - name: await-policies
              image: yanshi:0.2.0
              imagePullPolicy: IfNotPresent
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              command: [sleep, "10"]
              resources: { requests: { cpu: 10m, memory: 16Mi }, limits: { memory: 64Mi } }
          containers:
            - name: backup
              image: yanshi:0.2.0
              imagePullPolicy: IfNotPresent
              # Where every `yanshi` command finds yanshi.toml, also under `kubectl exec`.
              workingDir: /etc/yanshi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              envFrom:
                - secretRef: { name: yanshi-s3 }
              env:
                - { name: TMPDIR, value: /tmp }
                - name: YANSHI_DATABASE_URL
                  value: "postgresql://yanshi-postgresql:5432/yanshi"
                - { name: PGUSER, value: yanshi_backup }
                - name: PGPASSWORD
                  valueFrom: { secretKeyRef: { name: yanshi-postgresql, key: BACKUP_PASSWORD } }
              volumeMounts:
                - { name: settings, mountPath: /etc/yanshi, readOnly: true }
                - { name: data, mountPath: /data }
                - { name: tmp, mountPath: /tmp }
                - { name: backups, mountPath: /backups }
              command: [yanshi, backup, /backups, --keep=7]
              resources: {"limits":{"memory":"1Gi"},"requests":{"cpu":"10m","memory":"32Mi"}}
