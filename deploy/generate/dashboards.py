"""The Grafana dashboards."""

import json
import warnings
from dataclasses import dataclass
from typing import Any

from deploy.generate.promql import increase, p95, rate, scoped, share

# The SDK warns of its newer schema. The classic one is what older Grafanas load too.
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
    from grafana_foundation_sdk.cog.encoder import JSONEncoder
    from grafana_foundation_sdk.models import common as kinds
    from grafana_foundation_sdk.models import dashboard as models

_SOURCE = kinds.DataSourceRef(type_val="prometheus", uid="${datasource}")
_SCOPE = 'job="yanshi",namespace="$namespace"'
_LABELS_FROM = {"namespace": "up", "account": "yanshi_account_online", "service": "up"}


@dataclass(frozen=True)
class Graph:
    title: str
    query: str
    legend: str
    unit: str = "short"


@dataclass(frozen=True)
class Figure:
    title: str
    query: str
    unit: str = "short"
    good: tuple[float | None, float | None] = (None, None)
    """It is red below the first, and from the second on."""


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    variable: str
    figures: tuple[Figure, ...]
    graphs: tuple[Graph, ...]


def _of_account(name: str, *matchers: str) -> str:
    return scoped(f"yanshi_{name}", ",".join(('account=~"$account"', *matchers)))


def _of_service(name: str) -> str:
    return scoped(name, 'service=~"$service"')


def _total(counter: str) -> str:
    return f"sum(increase({counter}[$__range]))"


def _by_endpoint(by_account: str, by: str = "endpoint") -> str:
    """Sums a query that is by account over each endpoint."""
    endpoints = "group by (account, endpoint) (yanshi_account_endpoint)"
    return f"sum by ({by}) ({by_account} * on (account) group_left (endpoint) {endpoints})"


_ONLINE = _of_account("account_online")
_SENDS, _VERDICTS = _of_account("sends_total"), _of_account("verdicts_total")
_TOKENS, _COST = _of_account("model_tokens_total"), _of_account("model_cost_total")
_HEARD = _of_account("messages_archived_total")
_OLDEST_WINDOW = _of_account("oldest_open_window_seconds")
_OPEN_ITEMS, _CHECKS = _of_account("inbox_open"), _of_account("checks_total")
_OPEN_BY_KIND = f"max by (account, kind) ({_OPEN_ITEMS})"
_DROPS = _of_account("connection_drops_total")

BOARDS = (
    Board(
        "health",
        "Is it healthy?",
        "account",
        (
            Figure(
                "Services not ready", "sum(1 - max by (service) (yanshi_ready))", good=(None, 1)
            ),
            Figure("Accounts offline", f"sum(1 - min by (account) ({_ONLINE}))", good=(None, 1)),
            Figure(
                "Audit violations",
                "sum(max by (service) (yanshi_audit_violations))",
                good=(None, 1),
            ),
            Figure("Unknown sends", _total(scoped(_SENDS, 'state="unknown"')), good=(None, 0.5)),
            Figure("Oldest open window", f"max({_OLDEST_WINDOW})", "s", good=(None, 360)),
            Figure("Unsettled work", "sum(max by (service) (yanshi_backlog))"),
        ),
        (
            Graph("Replicas that answer", "sum by (service) (up)", "{{service}}"),
            Graph(
                "Messages archived", f"topk(20, {rate(_HEARD, 'account')})", "{{account}}", "cps"
            ),
            Graph(
                "Flow at each hop",
                f"{rate('yanshi_events_handled_total', 'consumer')} > 0",
                "{{consumer}}",
                "cps",
            ),
            Graph(
                "Lag at each hop, p95",
                f"{p95('yanshi_event_lag_seconds', 'consumer')} > 0",
                "{{consumer}}",
                "s",
            ),
            Graph("Unsettled work", "max by (service) (yanshi_backlog)", "{{service}}"),
            Graph(
                "Oldest open window",
                f"topk(20, max by (account) ({_OLDEST_WINDOW}))",
                "{{account}}",
                "s",
            ),
            Graph("Sends", rate(_SENDS, "state"), "{{state}}", "cps"),
            Graph("Online", f"bottomk(20, min by (account) ({_ONLINE}))", "{{account}}"),
            Graph(
                "Messages archived, by endpoint",
                _by_endpoint(rate(_HEARD, "account")),
                "{{endpoint}}",
                "cps",
            ),
            Graph(
                "Sends in the last day, by endpoint",
                _by_endpoint(increase(_SENDS, "account, state", "1d"), "endpoint, state"),
                "{{endpoint}} {{state}}",
            ),
            Graph(
                "Sockets and long polls that failed in the last hour",
                f"topk(20, {increase(_DROPS, 'account', '1h')})",
                "{{account}}",
            ),
            Graph(
                "Callbacks kept raw",
                rate(_of_account("callbacks_undecoded_total"), "account"),
                "{{account}}",
                "cps",
            ),
            Graph(
                "Model calls that fail",
                share("yanshi_model_calls_total", 'result="failed"', "role"),
                "{{role}}",
                "percentunit",
            ),
        ),
    ),
    Board(
        "speech",
        "What is it saying, and what does that cost?",
        "account",
        (
            Figure("Messages heard", _total(_HEARD)),
            Figure("Windows answered", _total(scoped(_VERDICTS, 'verdict="reply"'))),
            Figure("Bubbles sent", _total(scoped(_SENDS, 'state="sent"'))),
            Figure("Tokens", _total(_TOKENS)),
            Figure("Cost", _total(_COST), "none"),
            Figure(
                "Prompt tokens that were cached",
                _total(scoped(_TOKENS, 'kind="cached"'))
                + " / "
                + _total(scoped(_TOKENS, 'kind!="output"')),
                "percentunit",
            ),
        ),
        (
            Graph("Verdicts", rate(_VERDICTS, "verdict"), "{{verdict}}", "cps"),
            Graph(
                "Silence, by the guard that caused it",
                rate(scoped(_VERDICTS, 'guard!=""'), "guard"),
                "{{guard}}",
                "cps",
            ),
            Graph(
                "Time to a reply, p95", p95(_of_account("reply_seconds"), "namespace"), "p95", "s"
            ),
            Graph(
                "The gate", rate(_of_account("gate_actions_total"), "action"), "{{action}}", "cps"
            ),
            Graph("Tokens", rate(_TOKENS, "role, kind"), "{{role}} {{kind}}", "cps"),
            Graph("Cost an hour, by role", f"3600 * {rate(_COST, 'role')}", "{{role}}", "none"),
            Graph(
                "Cost in the last day, by account",
                f"topk(20, {increase(_COST, 'account', '1d')})",
                "{{account}}",
                "none",
            ),
            Graph("Model calls, p95", p95("yanshi_model_call_seconds", "role"), "{{role}}", "s"),
            Graph(
                "Memory review",
                rate(_of_account("memories_proposed_total"), "result"),
                "{{result}}",
                "cps",
            ),
            Graph("Recall, p95", p95(_of_account("recall_seconds"), "namespace"), "p95", "s"),
            Graph(
                "Tool calls", rate(_of_account("tool_calls_total"), "result"), "{{result}}", "cps"
            ),
            Graph(
                "Media fetched", rate(_of_account("downloads_total"), "result"), "{{result}}", "cps"
            ),
        ),
    ),
    Board(
        "inbox",
        "What waits for the owner?",
        "account",
        (
            Figure("Open items", f"sum({_OPEN_BY_KIND})", good=(None, 21)),
            Figure(
                "Open emergencies",
                "sum(" + scoped(_OPEN_BY_KIND, 'kind="urgent"') + ")",
                good=(None, 1),
            ),
            Figure(
                "Owners' chats that take no notice",
                f"sum(min by (account) ({_of_account('owner_unreached')}))",
                good=(None, 1),
            ),
            Figure("Drafts checked", _total(_CHECKS)),
        ),
        (
            Graph("Open items", f"sum by (kind) ({_OPEN_BY_KIND})", "{{kind}}"),
            Graph(
                "Open items, by account",
                f"topk(20, sum by (account) ({_OPEN_BY_KIND}))",
                "{{account}}",
            ),
            Graph(
                "Items opened in the last hour",
                increase(_of_account("inbox_opened_total"), "kind", "1h"),
                "{{kind}}",
            ),
            Graph(
                "Items closed in the last hour",
                increase(_of_account("inbox_closed_total"), "how", "1h"),
                "{{how}}",
            ),
            Graph(
                "Lessons in the last day",
                increase(_of_account("lessons_total"), "kind", "1d"),
                "{{kind}}",
            ),
            Graph(
                "Studies of style in the last day",
                increase(_of_account("style_studies_total"), "outcome", "1d"),
                "{{outcome}}",
            ),
            Graph("The check", rate(_CHECKS, "result"), "{{result}}", "cps"),
            Graph(
                "Drafts that the check did not pass",
                share(_CHECKS, 'result!="none"', "account"),
                "{{account}}",
                "percentunit",
            ),
        ),
    ),
    Board(
        "services",
        "Each service",
        "service",
        (
            Figure("Replicas that answer", f"sum({_of_service('up')})", good=(1, None)),
            Figure(
                "Youngest replica",
                f"time() - max({_of_service('process_start_time_seconds')})",
                "s",
            ),
            Figure("Memory", f"sum({_of_service('process_resident_memory_bytes')})", "bytes"),
            Figure(
                "Cores",
                f"sum(rate({_of_service('process_cpu_seconds_total')}[$__rate_interval]))",
                "none",
            ),
        ),
        (
            Graph(
                "CPU, of the one core that a replica can use",
                rate(_of_service("process_cpu_seconds_total"), "service, instance"),
                "{{service}} {{instance}}",
                "percentunit",
            ),
            Graph(
                "Resident memory",
                _of_service("process_resident_memory_bytes"),
                "{{service}} {{instance}}",
                "bytes",
            ),
            Graph(
                "Events handled",
                rate(_of_service("yanshi_events_handled_total"), "service, instance"),
                "{{service}} {{instance}}",
                "cps",
            ),
            Graph(
                "Batches published",
                rate(_of_service("yanshi_journal_published_total"), "subject"),
                "{{subject}}",
                "cps",
            ),
            Graph(
                "Batches in the journal", "max by (service) (yanshi_journal_rows)", "{{service}}"
            ),
            Graph(
                "Jobs running",
                f"sum by (service, table) ({_of_service('yanshi_jobs_running')})",
                "{{service}} {{table}}",
            ),
            Graph(
                "Open files and sockets",
                _of_service("process_open_fds"),
                "{{service}} {{instance}}",
            ),
            Graph("Items indexed", rate("yanshi_items_indexed_total", "index"), "{{index}}", "cps"),
        ),
    ),
)


def for_grafana(board: Board) -> Any:
    built = (
        dashboard.Dashboard(f"Yanshi: {board.title}")
        .uid(f"yanshi-{board.name}")
        .tags(["yanshi"])
        .refresh("1m")
        .time("now-6h", "now")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
        .with_variable(_variable("namespace", 'job="yanshi"'))
        .with_variable(
            _variable(board.variable, _SCOPE).multi(True).include_all(True).all_value(".+")
        )
    )
    panels: list[stat.Panel | timeseries.Panel] = [
        *(_figure(each).span(24 // len(board.figures)) for each in board.figures),
        *map(_graph, board.graphs),
    ]
    for number, panel in enumerate(panels, start=1):
        built.with_panel(panel.id(number).datasource(_SOURCE))
    return json.loads(JSONEncoder(sort_keys=True).encode(built.build()))


def _variable(label: str, scope: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .datasource(_SOURCE)
        .query(f"label_values({scoped(_LABELS_FROM[label], scope)}, {label})")
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(models.VariableSort.ALPHABETICAL_ASC)
    )


def _target(query: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(scoped(query, _SCOPE)).ref_id("A")


def _figure(figure: Figure) -> stat.Panel:
    least, too_much = figure.good
    steps = [models.Threshold(color="green" if least is None else "red")]
    if least is not None:
        steps.append(models.Threshold(value=least, color="green"))
    if too_much is not None:
        steps.append(models.Threshold(value=too_much, color="red"))
    return (
        stat.Panel()
        .title(figure.title)
        .unit(figure.unit)
        .height(4)
        .with_target(_target(figure.query).instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
    )


def _graph(graph: Graph) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).placement(kinds.LegendPlacement.BOTTOM)
    return (
        timeseries.Panel()
        .title(graph.title)
        .unit(graph.unit)
        .min(0)
        .span(12)
        .height(8)
        .legend(legend.display_mode(kinds.LegendDisplayMode.LIST))
        .with_target(_target(graph.query).legend_format(graph.legend))
    )
