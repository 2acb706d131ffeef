"""The rendered manifests, run as local processes. One release serves every step, for speed."""

import asyncio
import json
import math
import re
from contextlib import asynccontextmanager

import asyncpg
import httpx2
import nats
import pytest

from bench.chaos.checks import answered_share, judge
from bench.chaos.evidence import Evidence
from bench.chaos.load import Load
from bench.chaos.run import _collect
from bench.cluster.cluster import installed
from deploy.generate import ROOT
from deploy.generate.alerts import ALERTS
from deploy.generate.dashboards import BOARDS
from deploy.generate.promql import scoped
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.gewe import APP_ID, FRIEND, callback
from yanshi_testkit.models.scripted import BACKGROUND_ROLES
from yanshi_testkit.running.product import Product
from yanshi_testkit.servers.program import Program
from yanshi_testkit.servers.programs import program
from yanshi_testkit.waiting import eventually

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(900)]

SETTINGS = {"models": {**BACKGROUND_ROLES, "prices": {"reply": {"input": 2, "output": 8}}}}
VARIABLES = {"$namespace": "yanshi", "$account": ".+", "$service": ".+"}
VARIABLES |= {"$__rate_interval": "10m", "$__range": "1h"}
RATE = 15


async def test_a_release_keeps_its_promises_and_shows_them(tmp_path, gewe, model):
    product = Product(tmp_path, gewe, model, settings=SETTINGS)
    second = {"endpoint": "gewe", "base_url": gewe.base_url, "token": gewe.token}
    second |= {"app_id": "wx_second", "pacing": "off"}
    async with installed(product, {"settings": {"accounts": {"second": second}}}) as cluster:
        await cluster.start_services()
        assert {part: len(pods) for part, pods in cluster.pods.items()} == {
            **dict.fromkeys(Service, 2),
            "memory": 1,
            "nats": 3,
        }
        await the_stores_let_in_only_their_own(cluster)
        await helm_test_passes_unless_paused(cluster, product)
        await the_doctor_runs_in_the_responders_pod(cluster)
        await an_upload_is_imported_by_way_of_the_console(product)
        async with prometheus(cluster, tmp_path / "prometheus") as ask:
            await faults_under_load_lose_and_repeat_nothing(cluster, product)
            await accounts_of_one_token_share_a_url(product)
            await every_query_has_data(cluster, product, ask)
            await a_stopped_service_fires_its_alert(cluster, ask)


async def the_doctor_runs_in_the_responders_pod(cluster):
    console, responder = (cluster.pods[name][0] for name in ("console", "responder"))
    assert (await console.run("yanshi", "audit")).returncode == 0
    assert "where the responder runs" in (await console.run("yanshi", "doctor")).stderr
    found = await responder.run("yanshi", "doctor")
    assert found.returncode == 0, found.stdout + found.stderr
    for words in ("PostgreSQL answers", "has the stream", "only the outbox has", "no ping"):
        assert words in found.stdout


async def the_stores_let_in_only_their_own(cluster):
    for service in STATEFUL_SERVICES:
        pod = cluster.pods[service][0]
        login = {"user": pod.env["PGUSER"], "password": pod.env["PGPASSWORD"]}
        connection = await asyncpg.connect(pod.env["YANSHI_DATABASE_URL"], **login)
        await connection.execute(f"SELECT * FROM yanshi_{service}.journal")
        for other in set(STATEFUL_SERVICES) - {service}:
            for statement in ("SELECT * FROM yanshi_{}.journal", "SET ROLE yanshi_{}"):
                with pytest.raises(asyncpg.InsufficientPrivilegeError):
                    await connection.execute(statement.format(other))
        await connection.close()
        async with httpx2.AsyncClient(trust_env=False) as client:
            answer = await client.get(f"http://{LOOPBACK}:{pod.port('http')}/api/v1/backlog")
        assert answer.status_code == 401
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(pod.env["YANSHI_DATABASE_URL"], user="postgres", password="wrong")
    server = f"nats://{LOOPBACK}:{cluster.pods['nats'][0].port('client')}"
    with pytest.raises(nats.errors.Error, match="Authorization"):
        await nats.connect(server, allow_reconnect=False, connect_timeout=30)


async def helm_test_passes_unless_paused(cluster, product):
    await product.settled(120)
    passed = await cluster.pod("test").run()
    assert passed.returncode == 0, passed.stderr
    await product.api.put("/pause", json={"paused": True})
    failed = await cluster.pod("test").run()
    assert failed.returncode != 0 and "paused" in failed.stderr
    await product.api.put("/pause", json={"paused": False})


async def an_upload_is_imported_by_way_of_the_console(product):
    export = (ROOT / "tests/cases/exports/weflow_group.json").read_bytes()
    path = "/accounts/second/uploads/import"
    answer = await product.api.post(path, files={"file": ("group.json", export)}, timeout=180)
    assert "result" in json.loads(answer.content.splitlines()[-1]), answer.text
    assert await product.items("/accounts/second/messages")


async def stream_of(server):
    async with httpx2.AsyncClient(trust_env=False, timeout=30) as client:
        found = await client.get(f"http://{LOOPBACK}:{server.port('monitor')}/jsz?streams=1")
    return found.json()["account_details"][0]["stream_detail"][0]["cluster"]


async def faults_under_load_lose_and_repeat_nothing(cluster, product):
    gewe, evidence = product.gewe, Evidence(arrived=product.gewe.sent)
    load = Load([cluster.ingress.port], evidence, seed=1, addressed=0.3)
    await load.set_up(product)
    # Each send takes a second, so that some are in flight when an outbox is told to stop.
    gewe.misbehave(Fault.LATE, times=100_000)

    async def under_load(fault):
        striking = asyncio.ensure_future(fault)
        while not striking.done():
            await load.speak(RATE, RATE)
        await striking

    async def lose_the_streams_leader():
        servers = {pod.name: pod for pod in cluster.pods["nats"]}
        leader = servers[await eventually(leader_name, 60)]
        assert len((await stream_of(leader))["replicas"]) == 2
        await leader.program.kill()
        sent = len(gewe.sent)
        await eventually(lambda: len(gewe.sent) > sent + 40, 180)

    async def leader_name():
        return (await stream_of(cluster.pods["nats"][0])).get("leader")

    await under_load(cluster.restart_services())
    await under_load(lose_the_streams_leader())
    gewe.behave()
    await _collect(product, evidence)

    print(f"{len(evidence.said)} messages, {len(evidence.sends)} sends")
    assert {check: found for check, found in judge(evidence).items() if found} == {}
    assert cluster.ingress.refused == 0
    assert {send["state"] for send in evidence.sends} == {"sent"}
    assert answered_share(evidence) == 1


async def accounts_of_one_token_share_a_url(product):
    product.model.reset()
    await product.go_live(FRIEND, account="second")
    assert (await product.hook(callback("在吗", app_id="wx_second"))).status_code == 200
    await eventually(lambda: product.gewe.sent[-1].app_id != APP_ID, 60)


@asynccontextmanager
async def prometheus(cluster, folder):
    """Scrapes as the ServiceMonitor says. The rules fire at once: promtool tests their waits."""
    folder.mkdir()
    [endpoint] = cluster.manifests.all("ServiceMonitor")["yanshi-services"]["spec"]["endpoints"]
    [group] = cluster.manifests.all("PrometheusRule")["yanshi-alerts"]["spec"]["groups"]
    renamed = {"targetLabel": "target_label", "sourceLabels": "source_labels"}
    job = {
        "job_name": "serviceMonitor/yanshi/yanshi-services/0",
        "honor_labels": endpoint["honorLabels"],
        "file_sd_configs": [{"files": ["targets.json"]}],
        "relabel_configs": [
            {renamed.get(key, key): value for key, value in rule.items()}
            for rule in endpoint["relabelings"]
        ],
    }
    config = {"global": {"scrape_interval": "3s", "evaluation_interval": "2s"}}
    config |= {"rule_files": ["rules.yml"], "scrape_configs": [job]}
    rules = [rule | {"for": "0s"} for rule in group["rules"]]
    (folder / "prometheus.yml").write_text(json.dumps(config))
    (folder / "rules.yml").write_text(json.dumps({"groups": [group | {"rules": rules}]}))

    async def discover():
        known = None
        while True:
            targets = [
                {
                    "targets": [f"{LOOPBACK}:{port}" for port in service.endpoints],
                    "labels": {
                        "namespace": "yanshi",
                        "service": f"yanshi-{name}",
                        "__meta_kubernetes_service_label_app_kubernetes_io_component": name,
                    },
                }
                for name, service in cluster.services.items()
            ]
            if targets != known:
                (folder / "next").write_text(json.dumps(known := targets))
                (folder / "next").replace(folder / "targets.json")
            await asyncio.sleep(0.2)

    address = f"{LOOPBACK}:{free_port()}"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    server = Program(
        [program("prometheus"), *options, f"--web.listen-address={address}"], folder / "log"
    )
    discovery = asyncio.create_task(discover())
    server.start()
    try:
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:

            async def ask(query):
                answer = await client.get(f"http://{address}/api/v1/query", params={"query": query})
                found = answer.raise_for_status().json()["data"]["result"]
                return [each["metric"] for each in found if not math.isnan(float(each["value"][1]))]

            yield ask
    finally:
        discovery.cancel()
        await server.kill()


async def every_query_has_data(cluster, product, ask):
    await product.hook({"TypeName": "NeverHeardOf", "Appid": APP_ID})
    queries = [scoped(alert.measure, 'job="yanshi",namespace="yanshi"') for alert in ALERTS]
    for name in (board.name for board in BOARDS):
        [text] = cluster.manifests.data("ConfigMap", f"yanshi-dashboard-{name}").values()
        board = json.loads(text)
        queries += [target["expr"] for panel in board["panels"] for target in panel["targets"]]
        for variable in board["templating"]["list"][1:]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            queries.append(scoped(series, f'{label}!=""'))
    empty = {re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], query) for query in queries}

    async def all_have_data():
        empty.difference_update([query for query in empty if await ask(query)])
        assert not empty
        return True

    await eventually(all_have_data, 60)
    print(f"{len(queries)} queries")
    labels = {label for series in await ask('{job="yanshi"}') for label in series.values()}
    assert not [label for label in labels if "wxid" in label or "@chatroom" in label]


async def a_stopped_service_fires_its_alert(cluster, ask):
    async def down():
        firing = await ask('ALERTS{alertname="YanshiServiceDown",alertstate="firing"}')
        return [each["service"] for each in firing]

    async def only(*services):
        return await down() == list(services)

    await eventually(only, 60)
    await cluster.stop(Service.RESPONDER)
    await eventually(lambda: only("responder"), 60)
