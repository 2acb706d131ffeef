"""Helm against a real API server, which validates and stores all that it is sent. No pod runs."""

import asyncio
import json
import os
import ssl
import subprocess
from contextlib import closing

import httpx2
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bench.cluster.manifests import Manifests, pod_of
from deploy.generate import CHART, ROOT, manifests
from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.servers.program import Program
from yanshi_testkit.servers.programs import program
from yanshi_testkit.waiting import eventually

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(900)]

TOKEN = "test"
VALUES = {
    "defaults": [],
    "minimal": ["-f", CHART / "examples/minimal.yaml"],
    "own": ["-f", CHART / "examples/own.yaml"],
}
ACCOUNT = [
    "--set=settings.accounts.main.endpoint=gewe",
    "--set=networkPolicy.endpoint.podLabels.app=gewe",
]


def run(name, *words, **options):
    done = subprocess.run([program(name), *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture
async def api(tmp_path):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    (tmp_path / "key").write_bytes(key)
    (tmp_path / "tokens").write_text(f"{TOKEN},admin,1,system:masters\n")
    clients, peers, port = f"http://{LOOPBACK}:{free_port()}", free_port(), free_port()
    etcd = {"data-dir": "etcd", "listen-peer-urls": f"http://{LOOPBACK}:{peers}"}
    etcd |= {"listen-client-urls": clients, "advertise-client-urls": clients}
    server = {
        "etcd-servers": clients,
        "bind-address": LOOPBACK,
        "advertise-address": LOOPBACK,
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        "cert-dir": ".",
        "token-auth-file": "tokens",
        "service-account-issuer": "yanshi",
        "service-account-key-file": "key",
        "service-account-signing-key-file": "key",
        "service-cluster-ip-range": "10.96.0.0/24",
        # No controller runs that would make each namespace's service account.
        "disable-admission-plugins": "ServiceAccount",
    }
    programs = [
        Program(
            [program(name), *(f"--{k}={v}" for k, v in flags.items())], tmp_path / f"{name}.log"
        )
        for name, flags in (("etcd", etcd), ("kube-apiserver", server))
    ]
    for each in programs:
        each.start()

    async def connected():
        for each in programs:
            each.check_running()
        try:
            trust = ssl.create_default_context(cafile=tmp_path / "apiserver.crt")
            client = httpx2.Client(
                base_url=f"https://{LOOPBACK}:{port}",
                headers={"Authorization": f"Bearer {TOKEN}"},
                verify=trust,
                trust_env=False,
                timeout=60,
            )
            return client.get("/readyz").is_success and client
        except (OSError, httpx2.TransportError):
            return await asyncio.sleep(0.5)

    try:
        with closing(await eventually(connected, 180)) as client:
            yield client
    finally:
        for each in programs:
            await each.kill()


async def know_the_operators_kinds(api):
    group, anything = "monitoring.coreos.com", {"x-kubernetes-preserve-unknown-fields": True}
    for kind in ("ServiceMonitor", "PrometheusRule"):
        plural = f"{kind.lower()}s"
        version = {"name": "v1", "served": True, "storage": True}
        version["schema"] = {"openAPIV3Schema": {"type": "object", **anything}}
        spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
        body = {"metadata": {"name": f"{plural}.{group}"}, "spec": spec | {"versions": [version]}}
        api.post(
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json=body
        ).raise_for_status()
    await eventually(lambda: api.get(f"/apis/{group}/v1").text.count('"singularName"') == 2, 60)


def restricted_namespace(api, name):
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    api.post(
        "/api/v1/namespaces", json={"metadata": {"name": name, "labels": labels}}
    ).raise_for_status()


def dry_run(api, namespace, body):
    version, plural = body["apiVersion"], body["kind"].lower().replace("policy", "policie") + "s"
    path = f"/{'api' if version == 'v1' else 'apis'}/{version}/namespaces/{namespace}/{plural}"
    return api.post(path, params={"dryRun": "All", "fieldValidation": "Strict"}, json=body)


def every_pod_is_admitted(api, namespace, rendered):
    """The level is enforced on pods alone, and no controller runs here that would make them."""
    for part, workload in rendered.workloads().items():
        spec = pod_of(workload)["spec"]
        claims = workload["spec"].get("volumeClaimTemplates", ())
        own = [{**c["metadata"], "persistentVolumeClaim": {"claimName": "c"}} for c in claims]
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": part}}
        pod["spec"] = spec | {"volumes": spec["volumes"] + own}
        answer = dry_run(api, namespace, pod)
        assert answer.is_success, answer.text
    del pod["spec"]["securityContext"]
    assert "violates PodSecurity" in dry_run(api, namespace, pod).text


async def test_installs_and_upgrades_under_the_restricted_level(api, tmp_path):
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "HELM_KUBETOKEN": TOKEN}
    env |= {
        "HELM_KUBEAPISERVER": str(api.base_url),
        "HELM_KUBECAFILE": str(tmp_path / "apiserver.crt"),
    }

    def helm(namespace, *words):
        done = run("helm", *words, "-n", namespace, "--qps=1000", "--burst-limit=1000", env=env)
        assert "would violate" not in done.stderr and "unknown field" not in done.stderr
        return done.stdout

    def secrets(namespace):
        found = api.get(
            f"/api/v1/namespaces/{namespace}/secrets?labelSelector=app.kubernetes.io/name"
        )
        return {each["metadata"]["name"]: each.get("data") for each in found.json()["items"]}

    def generations(namespace):
        found = api.get(f"/apis/apps/v1/namespaces/{namespace}/deployments").json()["items"]
        return [each["metadata"]["generation"] for each in found]

    for name, values in VALUES.items():
        if name == "own":
            await know_the_operators_kinds(api)
        restricted_namespace(api, name)
        helm(name, "lint", "--strict", CHART, *values)
        helm(name, "install", "yanshi", CHART, *values)
        first = secrets(name)
        helm(name, "upgrade", "yanshi", CHART, *values)
        assert (secrets(name), generations(name)) == (first, [1] * 6)
        stored = Manifests(
            helm(name, "get", "manifest", "yanshi") + helm(name, "get", "hooks", "yanshi")
        )
        assert bool(stored.all("ServiceMonitor")) == (name == "own")
        every_pod_is_admitted(api, name, stored)

    helm("defaults", "upgrade", "yanshi", CHART, *ACCOUNT)
    with_hook = secrets("defaults")
    assert with_hook["yanshi-hooks"] and generations("defaults") == [2] * 6
    helm("defaults", "upgrade", "yanshi", CHART, *ACCOUNT, "--set=stopped=true")
    helm("defaults", "rollback", "yanshi")
    assert secrets("defaults") == with_hook
    helm("defaults", "uninstall", "yanshi")
    assert secrets("defaults").keys() == {"yanshi-postgresql", "yanshi-hooks"}

    restricted_namespace(api, "plain")
    texts = [path.read_text(encoding="utf-8") for path in manifests.FILES]
    texts.append(run("sh", manifests.FOLDER / "secrets.sh").stdout)
    for body in Manifests("".join(texts)).objects:
        answer = dry_run(api, "plain", body)
        assert answer.is_success, answer.text


def test_each_alert_fires_when_it_should_and_not_before():
    run("promtool", "test", "rules", ROOT / "tests/deploy/alerts.yaml")


def test_the_compose_file_is_whole_and_listens_on_loopback(tmp_path):
    folder = ROOT / "deploy/compose"
    env = {"GRAFANA_PASSWORD": "test", "HOME": str(tmp_path)}
    config = run("docker-compose", "config", "--format=json", cwd=folder, env=env).stdout
    for service in json.loads(config)["services"].values():
        assert {port["host_ip"] for port in service["ports"]} == {LOOPBACK}
        mounted = [each["source"] for each in service["volumes"] if each["type"] == "bind"]
        assert all((folder / source).exists() for source in mounted)
    for source in (folder / "prometheus.yml", CHART / "files/alerts.yaml"):
        (tmp_path / source.name).write_bytes(source.read_bytes())
    run("promtool", "check", "config", tmp_path / "prometheus.yml")
