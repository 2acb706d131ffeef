"""Plays each owner through the product, and writes the exact prompts of their tested turns."""

import asyncio
import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.likeness.cases import Case, write_cases
from bench.likeness.lessons import with_lessons
from bench.likeness.owners import SHORT_CHARS, Owner
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Snapshot
from yanshi_history.persona.trial import moment_of
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_testkit.running.product import Product, running

MAIN = "/accounts/main"
_BATCH = 1000


def export(owners: Sequence[Owner], prompts: Path, key: Path) -> None:
    """Writes a file of prompts for each owner. The real answers go to `key` alone."""
    prompts.mkdir(parents=True, exist_ok=True)
    every: list[Case] = []
    for owner in owners:
        cases = asyncio.run(_played(owner))
        page = _page_of(cases)
        (prompts / f"{owner.name}.txt").write_text(page, encoding="utf-8")
        print(f"{owner.name}: {len(cases)} turns, {estimate_tokens(page):,} tokens")
        every += cases
    write_cases(key, every)


async def answer_to(product: Product, snapshot: Snapshot) -> Any:
    """Returns what the product would send, after the gate and the check."""
    trial = {"snapshot": snapshot.model_dump(mode="json")}
    return (await product.api.post(f"{MAIN}/trials/reply", json=trial)).raise_for_status().json()


async def _played(owner: Owner) -> list[Case]:
    with tempfile.TemporaryDirectory() as folder:
        async with running(Path(folder), settings={"memory": {"daily_tokens": 0}}) as product:
            return await _cases_of(product, owner)


async def _cases_of(product: Product, owner: Owner) -> list[Case]:
    first_shown_at = owner.tested[0].before[0][1]
    await _add(product, owner.items([line for line in owner.lines if line[1] < first_shown_at]))
    distilled = await product.run("persona", "distil", "--no-model", "--accept")
    assert distilled.returncode == 0, distilled.stdout + distilled.stderr
    await _add(product, owner.items(owner.lines))
    await product.go_live(owner.lines[0][0], persona="me")
    await product.settled()
    persona = Persona.model_validate(await product.get("/personas/me"))
    cases = []
    for number, exchange in enumerate(owner.tested, 1):
        moment = moment_of(exchange, persona, first_shown_at).model_dump(mode="json")
        made = await product.api.post(f"{MAIN}/trials/snapshot", json=moment)
        snapshot = Snapshot.model_validate(made.raise_for_status().json())
        snapshot = with_lessons(snapshot, owner.lessons)
        assert owner.hidden.isdisjoint(_ids_shown(snapshot))
        # The real answer is short, so a turn for which a long form was drawn is no fair match.
        if snapshot.form and sum(snapshot.form.lengths) > SHORT_CHARS:
            continue
        await answer_to(product, snapshot)
        system, user = product.model.asked("reply")[-1].body["messages"]
        cases.append(
            Case(
                id=f"{owner.name.rpartition('-')[0]}/{number}",
                owner=owner.name,
                snapshot=snapshot,
                real=tuple(exchange.turn.texts),
                prompt=(system["content"], user["content"]),
            )
        )
    return cases


async def _add(product: Product, items: list[dict[str, Any]]) -> None:
    for start in range(0, len(items), _BATCH):
        batch = {"items": items[start : start + _BATCH]}
        (await product.api.post(f"{MAIN}/messages", json=batch)).raise_for_status()


def _ids_shown(snapshot: Snapshot) -> set[str]:
    recalled = snapshot.recalled
    examples = (*recalled.examples, *recalled.usual_examples)
    old = (*recalled.items, *(line for example in examples for line in example.lines))
    return {line.id for line in old} | {line.id for line in (*snapshot.context, *snapshot.window)}


def _page_of(cases: Sequence[Case]) -> str:
    """Returns the prompts, with the start that they share written once."""
    whole = [f"[system]\n{case.prompt[0]}\n\n[user]\n{case.prompt[1]}" for case in cases]
    shared = os.path.commonprefix(whole).rpartition("\n")[0]  # noqa: RUF071
    parts = [f"===== Every prompt below starts with this =====\n{shared}"]
    for case, prompt in zip(cases, whole, strict=True):
        parts.append(f"===== {json.dumps(case.id)} goes on =====\n{prompt[len(shared) :].strip()}")
    return "\n\n".join(parts) + "\n"
