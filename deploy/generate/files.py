"""The files that need nothing but Python to be written."""

import json
from pathlib import Path

from deploy.generate import CHART, ROOT, alerts, dashboards, metrics_page, values_schema


def from_code() -> dict[Path, str]:
    documents = {
        CHART / "files" / "dashboards" / f"{board.name}.json": dashboards.for_grafana(board)
        for board in dashboards.BOARDS
    }
    documents[CHART / "values.schema.json"] = values_schema.schema()
    return {path: json.dumps(each, indent=1) + "\n" for path, each in documents.items()} | {
        CHART / "files" / "alerts.yaml": alerts.rule_file(),
        ROOT / "docs" / "metrics.md": metrics_page.page(),
    }
