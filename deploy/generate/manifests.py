"""The chart, rendered for `kubectl apply`. The files hold no Secret: secrets.sh makes those."""

import hashlib
import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from deploy.generate import CHART, ROOT
from yanshi_testkit.servers.programs import program

FOLDER = ROOT / "deploy" / "manifests"
FILES = (FOLDER / "yanshi.yaml", FOLDER / "monitoring.yaml")

_NAME = "yanshi"


def template(values: Mapping[str, Any], *options: str | Path) -> str:
    command = [program("helm"), "template", _NAME, CHART, "-n", _NAME, "-f", "-", *options]
    done = subprocess.run(
        command, input=json.dumps(values), capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode:
        raise ValueError(done.stderr)
    return done.stdout


def rendered() -> dict[Path, str]:
    schema = json.loads((CHART / "values.schema.json").read_bytes())
    kinds = schema["properties"]["existingSecrets"]["properties"]
    own = {"existingSecrets": {kind: f"{_NAME}-{kind}" for kind in kinds}}
    bodies = (
        template(own | {"monitoring": {"operator": False, "dashboards": False}}, "--skip-tests"),
        template({"monitoring": {"operator": True}}, "-s", "templates/monitoring.yaml"),
    )
    return {path: heading(body) + body for path, body in zip(FILES, bodies, strict=True)}


def heading(body: str) -> str:
    """Its digest covers the chart and the body, so a test needs no Helm to see either change."""
    sources = [CHART / "Chart.yaml", CHART / "values.yaml"]
    sources += sorted(
        path for part in ("templates", "files") for path in (CHART / part).rglob("*.*")
    )
    text = "".join(path.read_text(encoding="utf-8") for path in sources) + body
    return f"# Written by `make deploy`. Digest: {hashlib.sha256(text.encode()).hexdigest()[:16]}\n"
