# One server: `yanshi up`, with Prometheus and Grafana. Every port is on loopback.
name: yanshi

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  yanshi:
    <<: *confined
    build:
      context: ../..
      args:
        BASE: ${REGISTRY:-docker.io}/library/python:3.11-slim-bookworm
    init: true
    # The longest send_timeout_s, and time to close.
    stop_grace_period: 150s
    environment:
      YANSHI_PUBLIC_HOST: 0.0.0.0
      YANSHI_PUBLIC_PORT: "8521"
    # For a model or an endpoint on this server: in the container, 127.0.0.1 is the container.
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports:
      - 127.0.0.1:8520:8520
      # Callbacks and media links alone: point a tunnel or a reverse proxy here.
      - 127.0.0.1:8521:8521
    volumes:
      - data:/data
      # On disk, since an upload can be gigabytes.
      - /tmp
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8520/readyz')"]
      interval: 30s
      start_period: 60s

  prometheus:
    <<: *confined
    image: ${REGISTRY:-docker.io}/prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../k8s/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: ${REGISTRY:-docker.io}/grafana/grafana:12.4.11
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?Put GRAFANA_PASSWORD in deploy/compose/.env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/health.json
    ports: ["127.0.0.1:3000:3000"]
    tmpfs: [/tmp]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/yanshi.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/yanshi.yaml:ro
      - ../k8s/files/dashboards:/etc/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  data:
  prometheus:
  grafana:
