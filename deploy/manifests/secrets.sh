#!/bin/sh
# Prints the Secrets that yanshi.yaml needs, with fresh random values. Run it once:
#   deploy/manifests/secrets.sh | kubectl create -n yanshi -f -
# `create` replaces nothing, so a second run cannot lock the services out of their database.
set -eu

secret() {
  printf -- '---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: yanshi-%s\nstringData:\n' "$1"
  shift
  for key; do
    value=$(od -An -N24 -tx1 /dev/urandom)
    printf '  %s: "%s"\n' "$key" "$(printf %s "$value" | tr -d ' \n')"
  done
}

secret admin YANSHI_ADMIN_TOKEN
secret nats NATS_TOKEN ROUTE_PASSWORD
secret qdrant QDRANT_API_KEY
secret postgresql POSTGRES_PASSWORD INGEST_PASSWORD JUDGE_PASSWORD RESPONDER_PASSWORD \
  MEMORY_PASSWORD OUTBOX_PASSWORD BACKUP_PASSWORD RESTORE_PASSWORD
# These are yours to fill: docs/deploy.md lists their keys.
for kind in hooks endpoints models alerts tools s3; do
  secret "$kind"
done
