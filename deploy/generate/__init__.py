"""`python -m deploy.generate` writes the dashboards, alerts, schema, manifests and metrics page."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy" / "k8s"
