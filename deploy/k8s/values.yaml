image:
  # Yanshi's image is not published. Build it, push it, and name it here: see docs/deploy.md.
  repository: yanshi
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Where the images of NATS, PostgreSQL and Qdrant come from. A mirror of Docker Hub fits.
registry: docker.io

# yanshi.toml as YAML (docs/settings.md), less the addresses and ports that the chart sets. Each
# secret in it is moved to a Secret that only the services that use it get.
settings: {}

# Secrets of your own, by name, in place of the chart's. docs/deploy.md lists their keys.
existingSecrets:
  admin: ""
  postgresql: ""
  nats: ""
  qdrant: ""
  hooks: ""
  endpoints: ""
  models: ""
  alerts: ""
  tools: ""
  s3: ""

# Runs none of the six services, as a restore needs.
stopped: false

# Requests fit 100 accounts at their peak (docs/deploy.md). There is no CPU limit, since a throttled
# worker loses its leases, and memory limits leave room for imports and tools. Each service also
# takes `env`, `volumes` and `volumeMounts`, as a pod does.
services:
  ingest:
    replicas: 2
    resources: { requests: { cpu: 100m, memory: 128Mi }, limits: { memory: 768Mi } }
  judge:
    replicas: 2
    resources: { requests: { cpu: 150m, memory: 128Mi }, limits: { memory: 512Mi } }
  responder:
    replicas: 2
    resources: { requests: { cpu: 50m, memory: 128Mi }, limits: { memory: 768Mi } }
  memory:
    # With an embedded index there is one, whatever this says.
    replicas: 2
    resources: { requests: { cpu: 100m, memory: 224Mi }, limits: { memory: 1Gi } }
  outbox:
    replicas: 2
    resources: { requests: { cpu: 50m, memory: 160Mi }, limits: { memory: 768Mi } }
  console:
    replicas: 2
    resources: { requests: { cpu: 20m, memory: 128Mi }, limits: { memory: 512Mi } }

# For every pod.
nodeSelector: {}
tolerations: []
# For every volume. Empty for the cluster's default.
storageClass: ""

postgresql:
  # Your own server, with no user or password: postgresql://HOST:5432/DATABASE?sslmode=require
  url: ""
  image: library/postgres:17.11-trixie
  storage: 20Gi
  parameters:
    # A replica of a service holds five.
    max_connections: 200
    shared_buffers: 256MB
  resources: { requests: { cpu: 250m, memory: 512Mi }, limits: { memory: 2Gi } }

nats:
  # Your own servers, with commas and no credentials: nats://HOST:4222
  url: ""
  # For your own servers: a token, or USER:PASSWORD, URL-encoded.
  token: ""
  # How many servers there are, and hold the stream.
  replicas: 3
  image: library/nats:2.14.10-alpine
  storage: 2Gi
  resources: { requests: { cpu: 75m, memory: 64Mi }, limits: { memory: 512Mi } }

qdrant:
  # Keeps the index inside the memory service, with no server.
  embedded: false
  # Your own server: https://HOST:6333
  url: ""
  apiKey: ""
  image: qdrant/qdrant:v1.20.2-unprivileged
  storage: 10Gi
  resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 2Gi } }

# The volume for media, unless settings.media.s3_url is set.
media:
  storage: 20Gi
  # With ReadWriteOnce, the outbox's replicas and the backups share one node.
  accessMode: ReadWriteOnce

backup:
  enabled: true
  schedule: "30 3 * * *"
  timeZone: Asia/Shanghai
  # Each is whole, media included.
  keep: 7
  storage: 50Gi
  resources: { requests: { cpu: 10m, memory: 32Mi }, limits: { memory: 1Gi } }

# Each is off until it has a host. Without `tlsSecret`, the controller's own certificate is used.
ingress:
  # Callbacks and signed media links, and nothing else.
  webhooks:
    host: ""
    className: ""
    tls: true
    tlsSecret: ""
    annotations:
      nginx.ingress.kubernetes.io/proxy-body-size: 2m
      # A callback's address holds its secret.
      nginx.ingress.kubernetes.io/enable-access-log: "false"
  # The console and the whole API.
  console:
    host: ""
    className: ""
    tls: true
    tlsSecret: ""
    annotations:
      nginx.ingress.kubernetes.io/proxy-body-size: 4g
      nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
      nginx.ingress.kubernetes.io/proxy-buffering: "off"
      nginx.ingress.kubernetes.io/proxy-read-timeout: "900"

networkPolicy:
  enabled: true
  # Where the WeChat endpoint is. Only the outbox may reach it.
  endpoint:
    cidrs: []
    podLabels: {}
    # Of those pods. Empty for the release's.
    namespace: ""
  # The rest are lists of NetworkPolicy peers.
  # Pods of this cluster that Yanshi calls: a model server, S3, or your own stores.
  inCluster: []
  # Who may call what an Ingress exposes. Empty for anyone.
  ingressController: []
  prometheus:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
  dns:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kube-system } }
    # NodeLocal DNSCache, and some clouds' resolvers. Only port 53 is opened.
    - ipBlock: { cidr: 169.254.0.0/16 }

monitoring:
  # A ServiceMonitor and the alert rules. `auto` makes them where the cluster knows their kinds.
  operator: auto
  # On those two, for a Prometheus that selects by label: { release: kube-prometheus-stack }
  labels: {}
  # ConfigMaps that Grafana's sidecar loads.
  dashboards: true
