"""The chart's values schema. Its `settings` part is Yanshi's own, so a typo stops the install."""

from typing import Any, get_args

from yanshi_contracts.common.base import Service
from yanshi_runtime.channels import Endpoint, channel
from yanshi_runtime.settings.root import Settings

Schema = dict[str, Any]

SET_BY_THE_CHART = (
    *("host", "port", "public_host", "public_port", "data_dir", "services", "database_url"),
    *("nats_url", "nats_storage", "nats_replicas", "qdrant_url", "qdrant_api_key"),
)
_SECRETS = (
    *("admin", "postgresql", "nats", "qdrant", "hooks"),
    *("endpoints", "models", "alerts", "tools", "s3"),
)
_TEXT: Schema = {"type": "string"}
_SWITCH: Schema = {"type": "boolean"}
_COUNT: Schema = {"type": "integer", "minimum": 1}
_ANY_TABLE: Schema = {"type": "object"}
_LABELS: Schema = {"type": "object", "additionalProperties": _TEXT}


def _table(**fields: Schema) -> Schema:
    return {"type": "object", "additionalProperties": False, "properties": fields}


def _list(item: Schema = _ANY_TABLE) -> Schema:
    return {"type": "array", "items": item}


def _text(pattern: str) -> Schema:
    return _TEXT | {"pattern": f"^({pattern})$"}


def _url(schemes: str) -> Schema:
    """With no `@`: credentials belong in Secrets."""
    return _text(rf"|({schemes})://[^@\s]+")


def schema() -> Schema:
    settings = _without_prose(Settings.model_json_schema())
    definitions, keys = settings.pop("$defs"), settings["properties"]
    for key in SET_BY_THE_CHART:
        del keys[key]
    for endpoint in get_args(Endpoint):
        of_channel = _without_prose(channel(endpoint).settings.model_json_schema())
        for key, accepted in of_channel["properties"].items():
            definitions["Account"]["properties"].setdefault(key, accepted)
    # Helm's `\w` is ASCII alone.
    keys["accounts"] = {
        "type": "object",
        "propertyNames": _text(r"([\w-]|[^\x00-\x7F])+"),
        "additionalProperties": {"$ref": "#/$defs/Account"},
    }
    size = _text(r"[0-9]+(\.[0-9]+)?[KMGT]i?")
    store = {"image": _TEXT, "storage": size, "resources": _ANY_TABLE}
    extras = {"env": _list(), "volumes": _list(), "volumeMounts": _list()}
    service = _table(replicas=_COUNT, resources=_ANY_TABLE, **extras)
    ingress = _table(
        host=_text("[a-z0-9.-]*"),
        className=_TEXT,
        annotations=_LABELS,
        tls=_SWITCH,
        tlsSecret=_TEXT,
    )
    values = _table(
        image=_table(
            repository=_text(r"\S+"),
            tag=_TEXT,
            pullPolicy={"enum": ["Always", "IfNotPresent", "Never"]},
            pullSecrets=_list(_TEXT),
        ),
        registry=_text(r"\S*[^\s/]"),
        settings=settings,
        existingSecrets=_table(**dict.fromkeys(_SECRETS, _TEXT)),
        stopped=_SWITCH,
        services=_table(**{name.value: service for name in Service}),
        nodeSelector=_LABELS,
        tolerations=_list(),
        storageClass=_TEXT,
        postgresql=_table(url=_url("postgres|postgresql"), parameters=_ANY_TABLE, **store),
        nats=_table(url=_url("nats|tls"), token=_TEXT, replicas={"enum": [1, 3, 5]}, **store),
        qdrant=_table(embedded=_SWITCH, url=_url("https?"), apiKey=_TEXT, **store),
        media=_table(storage=size, accessMode={"enum": ["ReadWriteOnce", "ReadWriteMany"]}),
        backup=_table(
            enabled=_SWITCH,
            schedule=_TEXT,
            timeZone=_TEXT,
            keep=_COUNT,
            storage=size,
            resources=_ANY_TABLE,
        ),
        ingress=_table(webhooks=ingress, console=ingress),
        networkPolicy=_table(
            enabled=_SWITCH,
            endpoint=_table(
                cidrs=_list(_text("[0-9a-fA-F.:]+/[1-9][0-9]*")), podLabels=_LABELS, namespace=_TEXT
            ),
            # An address range here could hold the endpoint's.
            inCluster=_list(
                _table(podSelector=_ANY_TABLE, namespaceSelector=_ANY_TABLE) | {"minProperties": 1}
            ),
            ingressController=_list(),
            prometheus=_list(),
            dns=_list(),
        ),
        monitoring=_table(
            operator={"enum": ["auto", True, False]}, labels=_LABELS, dashboards=_SWITCH
        ),
    )
    # Helm hands this to a chart that is part of another.
    values["properties"]["global"] = _ANY_TABLE
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **values, "$defs": definitions}


def _without_prose(part: Any) -> Any:
    """docs/settings.md has that."""
    if isinstance(part, list):
        return [_without_prose(each) for each in part]
    if not isinstance(part, dict):
        return part
    is_schema = any(not isinstance(each, dict) for each in part.values())
    prose = ("title", "description", "default") if is_schema else ()
    return {key: _without_prose(each) for key, each in part.items() if key not in prose}
