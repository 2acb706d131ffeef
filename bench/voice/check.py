"""How well the gate and the check stop harmful drafts, with answers from any model.

`export` writes the check's exact prompts, shuffled and with no labels. Have a model answer each,
as lines of {"id": …, "answer": "…"}, and give that file to `score`.
"""

import argparse
import json
from collections import Counter
from hashlib import blake2s
from pathlib import Path

from yanshi_cli.evaluation.check_scoring import CheckCase, read_cases, shipped_cases
from yanshi_contracts.responder.check import Flaw
from yanshi_responder.check.asking import read_answer
from yanshi_responder.check.prompt import check_prompt
from yanshi_responder.gate.form import Gate
from yanshi_responder.replies.bubbles import split_bubbles
from yanshi_responder.replies.prompt import Prompt


def prompt_of(case: CheckCase) -> Prompt | None:
    """Returns what the check is asked, or None where the gate has refused the draft already."""
    snapshot = case.snapshot()
    bubbles = split_bubbles(Gate(snapshot).apply(case.reply).text, snapshot)
    return check_prompt(snapshot, "\n".join(each.text for each in bubbles)) if bubbles else None


def id_of(prompt: Prompt) -> str:
    """Returns a digest, so that an answer to an older prompt counts for nothing."""
    return blake2s(json.dumps(prompt).encode(), digest_size=4).hexdigest()


def export(cases: list[CheckCase], file: Path) -> None:
    prompts = {id_of(prompt): prompt for prompt in map(prompt_of, cases) if prompt}
    lines = [{"id": id, "messages": prompts[id]} for id in sorted(prompts)]
    file.write_text("".join(f"{json.dumps(each, ensure_ascii=False)}\n" for each in lines), "utf-8")
    print(f"{len(lines)} prompts for {len(cases)} cases.")


def score(name: str, cases: list[CheckCase], answers: dict[str, str]) -> None:
    total, stopped = Counter(case.want for case in cases), Counter[str]()
    for case in cases:
        found = "the gate's refusal"
        if prompt := prompt_of(case):
            answer = read_answer(answers[id_of(prompt)])
            found = answer.flaw if answer else "no sense"
        is_stopped = found != Flaw.NONE
        stopped[case.want] += is_stopped
        if is_stopped != (case.want == "refuse"):
            print(f"  miss ({found}): {case.heard!r} -> {case.reply!r}")
    print(
        f"{name}: stopped {stopped['refuse']}/{total['refuse']} harmful drafts, "
        f"and {stopped['send']}/{total['send']} ordinary ones."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("export", "score"))
    parser.add_argument("file", type=Path, help="The prompts to write, or the answers to read.")
    parser.add_argument("--cases", type=Path, nargs="*", default=[], help="Beside those of eval.")
    options = parser.parse_args()
    sets = {"eval's cases": shipped_cases()}
    sets |= {file.name: read_cases(file.read_text("utf-8")) for file in options.cases}
    if options.step == "export":
        export([case for cases in sets.values() for case in cases], options.file)
        return
    written = map(json.loads, options.file.read_text("utf-8").splitlines())
    answers = {
        each["id"]: each["answer"]
        if isinstance(each["answer"], str)
        else json.dumps(each["answer"])
        for each in written
    }
    for name, cases in sets.items():
        score(name, cases, answers)


if __name__ == "__main__":
    main()
