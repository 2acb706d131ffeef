"""What the rendered manifests give each pod, and what they keep from it."""

import json
import tomllib

import pytest
import yaml
from pydantic import SecretStr

from bench.cluster.manifests import Manifests, pod_of
from deploy.generate import CHART, manifests
from deploy.generate.values_schema import SET_BY_THE_CHART
from tests.deploy.isolation import End, pods, reaches
from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_contracts.ingest.long_tasks import MAX_UPLOAD_BYTES
from yanshi_runtime.http.auth import MAX_BODY_BYTES
from yanshi_runtime.settings.loading import load_settings
from yanshi_runtime.settings.root import Settings
from yanshi_testkit.running.product import merged

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(600)]

MODEL = {"base_url": "https://llm.example.com/v1", "model": "chat", "api_key": "model-key"}
SETTINGS = {
    "admin_token": "admin-token",
    "alert_urls": ["bark://alert-url"],
    "accounts": {
        "Main-1": {
            "endpoint": "gewe",
            "base_url": "http://192.0.2.10:2531/v2/api",
            "token": "endpoint-token",
            "proxy": "socks5://endpoint-proxy",
            "hook_secret": "hook-secret",
            "send_timeout_s": 90,
        },
        "pad": {
            "endpoint": "wechatpadpro",
            "base_url": "http://192.0.2.11:8059",
            "admin_key": "endpoint-admin-key",
            "hook_secret": "hook-secret-pad",
        },
        "feishu": {
            "endpoint": "lark",
            "app_id": "cli_1",
            "app_secret": "endpoint-app-secret",
            "hook_secret": "hook-secret-feishu",
        },
    },
    "models": {
        "default": MODEL
        | {
            "extra_body": {"max_tokens": 500, "temperature": 0.7, "stop": ['"完"\n']},
            "fallback": {"api_key": "fallback-key", "fallback": {"api_key": "last-key"}},
        },
        "prices": {"qwen2.5-max": {"input": 2.4, "output": 9.6}},
    },
    "media": {"s3_url": "s3://b/p", "s3_access_key": "s3-id", "s3_secret_key": "s3-secret"},
    "tools": {
        "search_key": "search-key",
        "mcp": {
            "map": {
                "description": "地图",
                "url": "https://mcp.example.com",
                "env": {"KEY": "mcp-env"},
                "headers": {"Authorization": "mcp-header"},
            }
        },
    },
}
HOLDERS = {
    ("endpoint-token", "endpoint-admin-key", "socks5://endpoint-proxy"): {"outbox"},
    ("endpoint-app-secret",): {"outbox"},
    ("bark://alert-url",): {"outbox"},
    ("hook-secret",): {"ingest", "outbox"},
    ("model-key", "fallback-key", "last-key"): {"judge", "responder", "memory"},
    ("s3-id", "s3-secret"): {"outbox", "backup", "restore"},
    ("search-key", "mcp-env", "mcp-header"): {"responder"},
    ("admin-token",): {*Service, "test"},
}
OWN = yaml.safe_load((CHART / "examples" / "own.yaml").read_bytes())
PORTS = (53, 80, 443, 2531, 4222, 5432, 6333, 8520)


@pytest.fixture(scope="module")
def full():
    return Manifests.render({"settings": SETTINGS})


def given_to(rendered, workload):
    """All the text that a pod can read."""
    spec = pod_of(workload)["spec"]
    assert spec["automountServiceAccountToken"] is False
    containers = [*spec["containers"], *spec.get("initContainers", ())]
    found = [*map(rendered.environment, containers), *map(rendered.files, spec["volumes"])]
    return json.dumps([workload, *found])


def holders(rendered, secret):
    return {
        part for part, each in rendered.workloads().items() if secret in given_to(rendered, each)
    }


def settings_of(rendered, part, folder):
    (folder / "yanshi.toml").write_text(
        rendered.data("ConfigMap", "yanshi-settings")["yanshi.toml"], encoding="utf-8"
    )
    [container] = pod_of(rendered.workloads()[part])["spec"]["containers"]
    return load_settings(folder / "yanshi.toml", environ=rendered.environment(container))


def test_each_secret_reaches_only_the_pods_that_use_it(full):
    plain = json.dumps([each for each in full.objects if each["kind"] != "Secret"])
    for secrets, parts in HOLDERS.items():
        for secret in secrets:
            assert holders(full, secret) == parts, secret
            assert secret not in plain
    for key, password in full.data("Secret", "yanshi-postgresql").items():
        assert holders(full, password) - {"postgresql"} <= {key.partition("_")[0].lower()}


def test_that_covers_every_secret_of_the_settings():
    schema = Settings.model_json_schema()
    secret = {
        key
        for table in (schema, *schema["$defs"].values())
        for key, field in table.get("properties", {}).items()
        if '"password"' in json.dumps(field)
    }
    assert not [
        key for key in secret - {*SET_BY_THE_CHART} if f'"{key}"' not in json.dumps(SETTINGS)
    ]


def test_the_outbox_gets_model_keys_once_it_has_a_model():
    seeing = merged(SETTINGS, {"models": {"vision": {"model": "eyes"}}})
    assert "outbox" in holders(Manifests.render({"settings": seeing}), "model-key")


def test_existing_secrets_go_to_the_same_pods():
    rendered = Manifests.render(OWN)
    naming = {p for p, each in rendered.workloads().items() if "my-endpoints" in json.dumps(each)}
    assert naming == {"outbox"}
    assert [each for each in rendered.all("Secret").values() if each["data"]] == []


def test_each_service_reads_what_the_values_say(full, tmp_path):
    whole = Settings(**SETTINGS)
    read = {service: settings_of(full, service, tmp_path) for service in Service}
    outbox, responder = read[Service.OUTBOX], read[Service.RESPONDER]
    assert (outbox.accounts, outbox.media) == (whole.accounts, whole.media)
    assert outbox.alert_urls == (SecretStr("bark://alert-url"),)
    assert (responder.models, responder.tools) == (whole.models, whole.tools)
    assert isinstance(responder.models.default.extra_body["max_tokens"], int)


@pytest.mark.parametrize("name", ["小号", "a__b", "_spare"])
def test_any_account_name_gets_its_secrets(name, tmp_path):
    accounts = {name: SETTINGS["accounts"]["Main-1"]}
    rendered = Manifests.render({"settings": {"accounts": accounts}})
    for secret in rendered.all("Secret").values():
        assert all(key.isascii() for key in secret["data"])
    read = settings_of(rendered, "outbox", tmp_path).accounts
    assert read.keys() == {name, "sandbox"}
    assert read[name] == Settings(accounts=accounts).accounts[name]


@pytest.mark.parametrize("part", ["console", "ingest", "responder", "memory", "test"])
def test_a_command_or_long_work_in_a_pod_can_call_the_api(full, part, tmp_path):
    url, ours = settings_of(full, part, tmp_path).services[Service.CONSOLE], pods(full)
    if part == "console":
        assert url == "http://127.0.0.1:8520"
    else:
        assert url == "http://yanshi-console:8520"
        assert reaches(full, ours[part], ours["console"], 8520)


def test_a_pod_that_runs_once_waits_for_its_policies(full):
    specs = [pod_of(each)["spec"] for each in full.workloads().values()]
    once = [spec for spec in specs if spec.get("restartPolicy") == "Never"]
    assert [spec["initContainers"][0]["command"][0] for spec in once] == ["sleep", "sleep"]


def test_the_grace_period_outlasts_the_longest_send(full):
    spec = pod_of(full.workloads()["outbox"])["spec"]
    waiting = spec["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"]
    assert spec["terminationGracePeriodSeconds"] >= waiting + 90 + 15


@pytest.mark.parametrize("values", [{}, OWN], ids=["default", "own"])
@pytest.mark.parametrize("address", ["192.0.2.10", "2001:db8::10"])
def test_only_the_outbox_has_a_path_to_the_endpoints_range(values, address):
    ranges = {"networkPolicy": {"endpoint": {"cidrs": ["192.0.2.0/28", "2001:db8::/64"]}}}
    rendered = Manifests.render(merged(values, ranges))
    for port in PORTS:
        able = {
            p for p, pod in pods(rendered).items() if reaches(rendered, pod, End(address), port)
        }
        assert able == {"outbox"}


def test_only_the_outbox_has_a_path_to_the_endpoints_pod():
    endpoint = {"podLabels": {"app": "gewe"}, "namespace": "wechat"}
    policy = {"endpoint": endpoint, "inCluster": [{"namespaceSelector": {}}]}
    rendered = Manifests.render({"networkPolicy": policy})
    ours, gewe = pods(rendered), End(namespace="wechat", labels={"app": "gewe"})
    assert {part for part, pod in ours.items() if reaches(rendered, pod, gewe, 2531)} == {"outbox"}
    assert reaches(rendered, gewe, ours["console"], 8521)
    assert not reaches(rendered, gewe, ours["console"], 8520)
    file = tomllib.loads(rendered.data("ConfigMap", "yanshi-settings")["yanshi.toml"])
    assert file["public_url"] == "http://yanshi-console.yanshi.svc:8521"


def test_the_parts_reach_what_they_need_and_no_more():
    rendered = Manifests.render({})
    ours = pods(rendered)

    def callers(target, port):
        return {part for part, pod in ours.items() if reaches(rendered, pod, target, port)}

    assert callers(ours["postgresql"], 5432) == {*STATEFUL_SERVICES, "backup", "restore"}
    assert callers(ours["nats"], 4222) == {*STATEFUL_SERVICES, "restore"}
    assert callers(ours["nats"], 6222) == {"nats"}
    assert callers(ours["nats"], 8222) == set()
    assert callers(ours["qdrant"], 6333) == {"memory"}
    assert callers(ours["console"], 8520) == {"ingest", "responder", "memory", "test"}
    assert all(callers(ours[service], 8520) == {"console"} for service in STATEFUL_SERVICES)
    assert callers(End("203.0.113.1"), 443) == {"judge", "responder", "memory", "outbox"}
    assert callers(End("169.254.0.1"), 80) == set()
    for resolver in (End(namespace="kube-system"), End("169.254.20.10")):
        assert callers(resolver, 53) == ours.keys() - {"postgresql", "qdrant"}
    assert all(reaches(rendered, End(namespace="monitoring"), ours[s], 8520) for s in Service)


def test_your_own_stores_can_be_reached():
    rendered = Manifests.render(OWN)
    ours, outside = pods(rendered), End("203.0.113.1")
    assert ours.keys().isdisjoint({"postgresql", "nats", "qdrant"})
    for part, ports in {"ingest": {4222, 5432}, "backup": {443, 5432}, "console": set()}.items():
        assert {port for port in PORTS if reaches(rendered, ours[part], outside, port)} == ports
    opened = {part for part, pod in ours.items() if reaches(rendered, outside, pod, 8520)}
    assert opened == {"ingest", "outbox", "console"}


def test_the_ingresses_pass_as_much_as_yanshi_takes():
    limits = {
        name: each["metadata"]["annotations"]["nginx.ingress.kubernetes.io/proxy-body-size"]
        for name, each in Manifests.render(OWN).all("Ingress").items()
    }
    assert limits == {
        "yanshi-webhooks": f"{MAX_BODY_BYTES // 2**20}m",
        "yanshi-console": f"{MAX_UPLOAD_BYTES // 2**30}g",
    }


def test_a_plain_install_exposes_nothing():
    rendered = Manifests.render({})
    assert rendered.all("Ingress") == {}
    assert not [each for each in rendered.all("Service").values() if "type" in each["spec"]]
    for stranger in (End("203.0.113.1"), End(namespace="yanshi", labels={"app": "other"})):
        for pod in pods(rendered).values():
            assert not any(reaches(rendered, stranger, pod, port) for port in PORTS)
    for workload in rendered.workloads().values():
        spec = pod_of(workload)["spec"]
        assert spec["enableServiceLinks"] is False
        assert spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"] is True


def test_every_image_can_come_from_a_mirror():
    rendered = Manifests.render({"registry": "m.example", "image": {"repository": "m.example/y"}})
    for workload in rendered.workloads().values():
        assert pod_of(workload)["spec"]["containers"][0]["image"].startswith("m.example/")


SHARING = {name: {"endpoint": "gewe", "token": "t", "hook_secret": name} for name in "ab"}
MISTAKES = {
    "replica": {"services": {"judge": {"replica": 3}}},
    "retention": {"settings": {"retention": 3}},
    "database_url": {"settings": {"database_url": "postgresql://x"}},
    "postgresql/url": {"postgresql": {"url": "postgresql://user:password@host/db"}},
    "nats.token": {"nats": {"url": "nats://host:4222"}},
    "s3_access_key": {"settings": {"media": {"s3_url": "s3://b"}}},
    "share a token": {"settings": {"accounts": SHARING}},
    "existingSecrets.admin": {"existingSecrets": {"admin": "a"}, "settings": {"admin_token": "t"}},
    "host of its own": {"ingress": {"webhooks": {"host": "a.b"}, "console": {"host": "a.b"}}},
}


@pytest.mark.parametrize(("cause", "values"), MISTAKES.items(), ids=MISTAKES)
def test_a_mistake_in_the_values_is_named(cause, values):
    with pytest.raises(ValueError, match=cause):
        Manifests.render(values)


def test_the_plain_manifests_are_the_charts():
    for path, text in manifests.rendered().items():
        assert Manifests(path.read_text(encoding="utf-8")).objects == Manifests(text).objects
