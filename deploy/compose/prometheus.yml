global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: yanshi
    # A metric that names its own service keeps it.
    honor_labels: true
    static_configs:
      - targets: ["yanshi:8520"]
        labels: { namespace: compose, service: all }
