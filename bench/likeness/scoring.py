"""Sends a model's answers through the product, and sets them beside the real ones."""

import math
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from bench.likeness.cases import Case, read_answers, read_cases
from bench.likeness.exporting import answer_to
from yanshi_history.persona.likeness import Pair, likeness, picks
from yanshi_runtime.text.turn_forms import catchphrases_in
from yanshi_testkit.running.product import running


async def score(key: Path, answer_files: Sequence[Path]) -> None:
    cases, answers = read_cases(key), read_answers(answer_files)
    answered = [case for case in cases if case.id in answers]
    sent = await _as_sent(answered, answers)
    passed = [case for case in answered if sent[case.id]]
    print(f"{len(cases)} turns, {len(answered)} answered, {len(passed)} past the gate")
    print("\nAs the model wrote them:")
    _show(passed, {case.id: answers[case.id].strip().split("\n") for case in passed})
    print("\nAs the product would send them:")
    _show(passed, sent)


async def _as_sent(cases: Sequence[Case], answers: Mapping[str, str]) -> dict[str, list[str]]:
    sent = {}
    with tempfile.TemporaryDirectory() as folder:
        async with running(Path(folder)) as product:
            for case in cases:
                product.model.answers["reply"] = answers[case.id]
                sent[case.id] = (await answer_to(product, case.snapshot))["bubbles"]
    return sent


def _show(cases: Sequence[Case], bubbles: Mapping[str, Sequence[str]]) -> None:
    pairs = [Pair(case.real, bubbles[case.id]) for case in cases]
    catchphrases = catchphrases_in(bubble for case in cases for bubble in case.real)
    print(f"{'':22}{'owner':>7}{'twin':>7}")
    for rate in likeness(pairs, catchphrases).rates:
        print(f"{rate.name:22}{rate.own:7.0%}{rate.twin:7.0%}")
    picked = picks(pairs)
    error = math.sqrt(0.25 / len(picked))
    print(f"The classifier picks the real one in {fmean(picked):.0%} (standard error {error:.0%})")
    for owner in dict.fromkeys(case.owner for case in cases):
        theirs = [pick for pick, case in zip(picked, cases, strict=True) if case.owner == owner]
        print(f"  {owner}: {fmean(theirs):.0%} of {len(theirs)}")
