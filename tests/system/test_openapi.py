"""The one OpenAPI document: it covers every service, and no call that it describes gives a 5xx."""

import asyncio
import os

import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies
from hypothesis.errors import Unsatisfiable

from yanshi_contracts.common.base import STATEFUL_SERVICES
from yanshi_testkit.data import conversations
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.running.harness import Alone
from yanshi_testkit.running.product import ADMIN_TOKEN, running

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(3600)]

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "8"))
"""For each call, valid and invalid alike."""


def spelt_out(value, document):
    """With each schema in the place of its name, which two services may use differently."""
    if isinstance(value, list):
        return [spelt_out(each, document) for each in value]
    if not isinstance(value, dict):
        return value
    schemas = document["components"]["schemas"]
    return {
        key: spelt_out(schemas[each.rpartition("/")[2]] if key == "$ref" else each, document)
        for key, each in value.items()
    }


@pytest.mark.sqlite_only
async def test_the_document_has_every_call_and_schema_of_every_service(world, tmp_path):
    async with running(tmp_path / "product") as product:
        whole = await product.get("/openapi.json")
    described = {(m.upper(), path) for path, methods in whole["paths"].items() for m in methods}
    first, *others = STATEFUL_SERVICES
    async with Alone(first, world, beside=others) as services:
        for api in services.apis.values():
            served = (await api.get("/paths")).json()
            assert {(m, path.replace(":path}", "}")) for m, path in served} <= described
            own = (await api.get("/openapi.json")).json()
            for path, methods in own["paths"].items():
                for method, call in methods.items():
                    assert spelt_out(call, own) == spelt_out(whole["paths"][path][method], whole)
    ids = [each["operationId"] for methods in whole["paths"].values() for each in methods.values()]
    assert len(ids) == len(set(ids))


def fuzz(document, url, real):
    """Each failure, as its call and its answer."""
    import schemathesis

    failures = {}
    schema = schemathesis.openapi.from_dict(document)
    operations = [each.ok() for each in schema.get_all_operations()]
    # Last, so that the others still find something there.
    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        starts_a_process = "ndjson" in str(operation.definition.raw["responses"])
        for mode in schemathesis.GenerationMode:

            @settings(
                max_examples=2 if starts_a_process else EXAMPLES,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(operation.as_strategy(generation_mode=mode), strategies.data())
            def call(case, data):
                for part in (case.path_parameters, case.query, case.body):
                    for name in sorted(real.keys() & part.keys()) if isinstance(part, dict) else ():
                        wild = [] if name == "account" else [part[name]]
                        part[name] = data.draw(strategies.sampled_from([*real[name], *wild]))
                answer = case.call(
                    url, headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}, timeout=60
                )
                if answer.status_code >= 500:
                    asked = (case.path_parameters, case.query, case.body)
                    failures.setdefault(case.operation.label, f"{asked!a:.600} {answer.text}")

            try:
                call()
            except (Unsatisfiable, pytest.skip.Exception, schemathesis.core.control.SkipTest):
                assert mode.is_negative, f"{operation.label} was never called"
    return failures


async def test_no_call_is_answered_with_a_5xx(tmp_path, database_url):
    given_settings = conversations.SETTINGS | {"database_url": database_url}
    async with running(tmp_path, settings=given_settings) as product:
        run = await conversations.play_a_rich_run(product)
        [memory] = await product.items("/accounts/main/memories")
        messages = [each["id"] for each in await product.items("/accounts/main/messages")]
        real = {
            "account": ["main", "sandbox"],
            "chat": [FRIEND, GROUP, "*"],
            "run": [run],
            "id": [memory["id"], messages[0]],
            "person": [FRIEND],
            **{name: ["twin"] for name in ("name", "persona")},
            **dict.fromkeys(("before", "after", "around", "message"), messages),
        }
        document = await product.get("/openapi.json")
        failures = await asyncio.to_thread(fuzz, document, product.url, real)
        assert not failures, "\n".join(f"{call}: {why}" for call, why in failures.items())
        assert (await product.settled())["violations"] == []
