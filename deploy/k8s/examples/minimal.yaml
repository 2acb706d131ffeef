# The least that runs: one of each, an embedded index, and no backups.
services:
  ingest: { replicas: 1 }
  judge: { replicas: 1 }
  responder: { replicas: 1 }
  outbox: { replicas: 1 }
  console: { replicas: 1 }
nats: { replicas: 1 }
qdrant: { embedded: true }
backup: { enabled: false }
monitoring: { operator: false, dashboards: false }
