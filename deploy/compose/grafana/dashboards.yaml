apiVersion: 1
providers:
  - name: yanshi
    type: file
    options: { path: /etc/dashboards }
