"""One `/metrics` page for `yanshi up --split`, whose services listen on ports that nobody knows."""

from collections.abc import Iterable

from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from yanshi_console.gateway.upstreams import Upstreams
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service


class _Labelled(Collector):
    def __init__(self, pages: dict[Service, str]) -> None:
        self._pages = pages

    def collect(self) -> Iterable[Metric]:
        merged: dict[str, Metric] = {}
        for service, page in self._pages.items():
            for family in text_string_to_metric_families(page):
                blank = Metric(family.name, family.documentation, family.type)
                merged.setdefault(family.name, blank).samples += [
                    sample._replace(labels={**sample.labels, "service": service})
                    for sample in family.samples
                ]
        return merged.values()


async def all_metrics(upstreams: Upstreams, scope: Scope, receive: Receive, send: Send) -> None:
    answers = await upstreams.from_each("/metrics")
    pages = {service: a.text for service, a in zip(STATEFUL_SERVICES, answers, strict=True)}
    pages[Service.CONSOLE] = generate_latest().decode()
    page = generate_latest(_Labelled(pages))
    await Response(page, media_type=CONTENT_TYPE_LATEST)(scope, receive, send)
