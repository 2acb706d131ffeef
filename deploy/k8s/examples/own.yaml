# Your own PostgreSQL, NATS, Qdrant, S3 and Secrets, with both Ingresses.
image: { repository: registry.example.com/yanshi }
postgresql: { url: "postgresql://db.example.com:5432/yanshi?sslmode=require" }
nats: { url: "tls://nats-a.example.com:4222,tls://nats-b.example.com:4222" }
qdrant: { url: "https://qdrant.example.com:6333" }
existingSecrets:
  admin: my-admin
  postgresql: my-postgresql
  nats: my-nats
  qdrant: my-qdrant
  hooks: my-hooks
  endpoints: my-endpoints
  models: my-models
  s3: my-s3
settings:
  accounts:
    main: { endpoint: gewe, base_url: "http://192.0.2.10:2531/v2/api" }
  models:
    default: { base_url: "https://llm.example.com/v1", model: chat }
  media: { s3_url: "s3://my-bucket/yanshi", s3_endpoint: "https://s3.example.com" }
ingress:
  webhooks: { host: hooks.example.com, tlsSecret: hooks-tls }
  console: { host: yanshi.example.com, tlsSecret: console-tls }
networkPolicy:
  endpoint: { cidrs: [192.0.2.10/32] }
