"""The generated files are current, and agree with each other. These need no outside program."""

import json
import re
import subprocess

import pytest
import yaml

from bench.cluster.manifests import Manifests, pod_of
from deploy.generate import ROOT, manifests
from deploy.generate.alerts import ALERTS
from deploy.generate.dashboards import BOARDS
from deploy.generate.files import from_code
from deploy.generate.metrics_page import declared
from deploy.generate.promql import METRIC

STALE = "is stale. Run `make deploy`."


def test_the_dashboards_alerts_schema_and_metrics_page_are_current():
    for path, text in from_code().items():
        is_current = path.read_text(encoding="utf-8") == text
        assert is_current, f"{path} {STALE}"


@pytest.mark.parametrize("path", manifests.FILES, ids=lambda path: path.name)
def test_the_plain_manifests_are_current(path):
    heading, _, body = path.read_text(encoding="utf-8").partition("\n")
    assert f"{heading}\n" == manifests.heading(body), f"{path} {STALE}"


def test_the_plain_manifests_hold_no_secret_and_the_script_makes_each_anew():
    plain = Manifests(manifests.FILES[0].read_text(encoding="utf-8"))
    assert plain.all("Secret") == {}
    made = [
        Manifests(subprocess.check_output(["sh", manifests.FOLDER / "secrets.sh"], text=True))
        for _ in range(2)
    ]
    values = [v for each in made for s in each.objects for v in (s["stringData"] or {}).values()]
    assert len(set(values)) == len(values) and min(map(len, values)) >= 32
    plain.objects += made[0].objects
    for workload in plain.workloads().values():
        assert plain.environment(pod_of(workload)["spec"]["containers"][0])


def test_queries_name_only_metrics_that_exist():
    queries = [alert.measure for alert in ALERTS]
    queries += [panel.query for board in BOARDS for panel in (*board.figures, *board.graphs)]
    named = {name.removesuffix("_bucket") for query in queries for name, _ in METRIC.findall(query)}
    assert {name for name in named if "yanshi" in name} <= {each.name for each in declared()}


def test_no_metric_is_labelled_by_chat_or_person():
    labels = {label for each in declared() for label in each.labels}
    assert not re.search("chat|person|sender|group|user", json.dumps(sorted(labels)))


def test_each_alert_has_a_test_and_says_what_to_do():
    names = {alert.name for alert in ALERTS}
    cases = yaml.safe_load((ROOT / "tests/deploy/alerts.yaml").read_bytes())["tests"]
    fired = {t["alertname"] for case in cases for t in case["alert_rule_test"] if t["exp_alerts"]}
    advice = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    assert fired == names == set(re.findall(r"(?m)^### (Yanshi\w+)$", advice))
