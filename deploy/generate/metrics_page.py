"""docs/metrics.md, from the metrics that the code declares."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from deploy.generate import ROOT

_KINDS = ("Counter", "Gauge", "Histogram")
_INTRODUCTION = """\
# Metrics

Each process serves Prometheus text at `/metrics`, which needs no token. No label names a chat or a
person. [Operations](operations.md) has the dashboards and the alerts.

A counter or a histogram is one process's, so sum over replicas. A gauge of stored state is the same
on each replica, so take the `max`. A series may be absent until its first count. Where a metric has
a `service` label of its own, scrape with `honor_labels`. The client library's `process_*` metrics
are there too, on Linux.

This page is written by `make deploy`.

| Metric | Type | Labels | From | Meaning |
|---|---|---|---|---|
"""


@dataclass(frozen=True, order=True)
class Metric:
    source: str
    name: str
    kind: str
    labels: tuple[str, ...]
    meaning: str


def declared() -> list[Metric]:
    """Read from the source, since a service imports some of its modules only when it needs them."""
    packages = [*ROOT.glob("services/*/yanshi_*"), ROOT / "libs/runtime/yanshi_runtime"]
    return sorted(
        metric
        for package in packages
        for file in package.rglob("*.py")
        if "prometheus_client" in (code := file.read_text(encoding="utf-8"))
        for metric in _metrics_in(ast.parse(code), package.parent.name)
    )


def page() -> str:
    rows = (
        (
            f"`{each.name}`",
            each.kind,
            ", ".join(f"`{label}`" for label in each.labels),
            "any" if each.source == "runtime" else each.source,
            each.meaning,
        )
        for each in declared()
    )
    return _INTRODUCTION + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _metrics_in(module: ast.Module, source: str) -> Iterator[Metric]:
    kinds = {
        name.asname or name.name: name.name.lower()
        for node in ast.walk(module)
        if isinstance(node, ast.ImportFrom) and node.module == "prometheus_client"
        for name in node.names
        if name.name in _KINDS
    }
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and (kind := kinds.get(ast.unparse(node.func))):
            name, meaning, labels, *_ = (*map(ast.literal_eval, node.args), ())
            suffix = "_total" if kind == "counter" else ""
            yield Metric(source, name + suffix, kind, tuple(labels), meaning)
