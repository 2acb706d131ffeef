"""One run: load and faults in step, then the evidence."""

import asyncio
import math
import random
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from bench.chaos.deployment import Topology, deploy
from bench.chaos.evidence import SEND_TIMEOUT_S, Evidence
from bench.chaos.faults import Fault, Faults
from bench.chaos.features import Features
from bench.chaos.features.stage import Stage
from bench.chaos.load import Load
from yanshi_testkit.fakes.gewe import APP_ID, FakeGewe
from yanshi_testkit.fakes.ilink import FakeILink
from yanshi_testkit.fakes.lark import FakeLark
from yanshi_testkit.fakes.onebot import FakeOneBot
from yanshi_testkit.fakes.telegram import FakeTelegram
from yanshi_testkit.models.scripted import BACKGROUND_ROLES, ScriptedModel
from yanshi_testkit.running.product import Product

FAULTS_AT_ONCE = 4
THAWING_S = 2
STALLED_S = 60
AUDIT_S = 900
ACCOUNT = "/accounts/main"
WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}
"""Or each of a hundred restarts compiles the checkout again."""
SETTINGS = {
    "accounts": {"main": {"send_timeout_s": SEND_TIMEOUT_S}},
    "models": {"default": {"timeout_s": 12}, **BACKGROUND_ROLES},
}


@dataclass(frozen=True)
class Plan:
    topology: Topology
    messages: int
    faults: int
    seed: int
    rate: float
    addressed: float


async def run(plan: Plan, folder: Path, evidence: Evidence) -> None:
    async with (
        FakeGewe() as gewe,
        ScriptedModel() as model,
        FakeILink() as bot,
        FakeOneBot() as bridge,
        FakeTelegram() as telegram,
        FakeLark() as lark,
    ):
        split = plan.topology is Topology.SPLIT
        product = Product(folder, gewe, model, settings=SETTINGS, split=split, env=WITH_BYTECODE)
        stage = Stage(product, bot, bridge, telegram, lark)
        async with deploy(plan.topology, product) as deployment:
            evidence.crashes = deployment.crashes
            load = Load(deployment.hook_ports, evidence, plan.seed, plan.addressed)
            await load.set_up(product)
            stage.deliver, features = load.deliver, Features(stage)
            await features.set_up()
            renewing = asyncio.create_task(stage.renew_reply_tokens())
            async with asyncio.TaskGroup() as beside:
                beside.create_task(features.play())
                await _storm(plan, load, Faults(deployment, load, evidence.strikes))
                await deployment.all_recovered()
                features.calm()
            await _collect(product, evidence)
            renewing.cancel()
            evidence.arrived = [sent for sent in gewe.sent if sent.app_id == APP_ID]
            evidence.features = await features.results()


async def _storm(plan: Plan, load: Load, faults: Faults) -> None:
    """Each fault follows a share of the messages, so each meets work in flight."""
    rng = random.Random(plan.seed)
    slots = asyncio.Semaphore(FAULTS_AT_ONCE)
    share, started = -(-plan.messages // (plan.faults + 1)), time.monotonic()

    async def strike(fault: Fault, seed: float) -> None:
        await fault(random.Random(seed))
        slots.release()

    planned = faults.plan(plan.faults, rng)
    if faults.freeze_mid_turn in planned:
        # The first comes alone, since another fault could stop the takeover that it is to cause.
        planned.remove(faults.freeze_mid_turn)
        await faults.freeze_mid_turn(random.Random(plan.seed))
        await load.speak(share, plan.rate)
        await asyncio.sleep(THAWING_S)
    async with asyncio.TaskGroup() as strikes:
        for number, fault in enumerate(planned, start=1):
            await slots.acquire()
            await load.speak(share, plan.rate)
            strikes.create_task(strike(fault, rng.random()))
            if number % 20 == 0:
                print(f"{time.monotonic() - started:4.0f} s: fault {number}", file=sys.stderr)
        await load.speak(share, plan.rate)


async def _settle(product: Product) -> list[str]:
    """Wait for as long as the backlog keeps falling, and return what the audit found."""
    lowest, since = math.inf, time.monotonic()
    while (audit := await product.get("/audit"))["backlog"]:
        if audit["backlog"] < lowest:
            lowest, since = audit["backlog"], time.monotonic()
        elif time.monotonic() - since > STALLED_S:
            return [f"The backlog is stuck: {audit['backlogs']}", *audit["violations"]]
        await asyncio.sleep(0.25)
    return list(audit["violations"])


async def _collect(product: Product, evidence: Evidence) -> None:
    evidence.complaints += await _settle(product) + product.gewe.problems
    audit = await product.run("audit", timeout=AUDIT_S)
    if audit.returncode:
        evidence.complaints.append(f"yanshi audit: {(audit.stdout + audit.stderr)[-1000:]}")
    evidence.archive = await product.items(f"{ACCOUNT}/messages")
    evidence.runs = await product.items(f"{ACCOUNT}/runs")
    evidence.sends = await product.items(f"{ACCOUNT}/sends")
    replies = (run["id"] for run in evidence.runs if run["verdict"] == "reply")

    async def fetch_drafts() -> None:
        for run in replies:
            evidence.drafts[run] = (await product.get(f"{ACCOUNT}/runs/{run}"))["draft"]

    await asyncio.gather(*(fetch_drafts() for _ in range(4)))
