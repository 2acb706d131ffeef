"""What memories a model makes of one chat, how many are wrong, and what they alone can answer.

Each prompt is the product's own, and is written to a file. Whoever plays the model puts the answer
beside it, and runs this again. The questions are read only once all memories are made.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from bench.recall.quality import Record, read
from yanshi_contracts.ingest.messages import Origin
from yanshi_memory.items.times import to_ms
from yanshi_memory.learning.batch_store import MAX_CHARS, MAX_LINES
from yanshi_memory.proposals import prompts
from yanshi_memory.proposals.answers import read_claims, read_review
from yanshi_memory.proposals.batch import Batch, BatchLine, Claim, KnownMemory
from yanshi_memory.proposals.checks import checked
from yanshi_memory.proposals.known import MAX_CONSIDERED, shown_with

_GRADE = """\
The memories were made from a chat. Each question comes with the lines that answer it. Output json:
{"answered": [the n of each question that the memories alone answer in full],
"partly": [the n of each that they answer in part],
"wrong": [the n of each memory that its own lines, or a question's, contradict or do not show]}"""


@dataclass
class _ModelInFiles:
    folder: Path
    waiting: list[Path] = field(default_factory=list)

    def ask(self, role: str, prompt: Sequence[dict[str, Any]]) -> str | None:
        text = json.dumps(prompt, ensure_ascii=False, indent=1)
        path = self.folder / f"{role}-{sha256(text.encode()).hexdigest()[:8]}.json"
        path.write_text(text, encoding="utf-8")
        if (answer := path.with_suffix(".answer")).exists():
            return answer.read_text(encoding="utf-8")
        self.waiting.append(path)
        return None


@dataclass
class _Learnt:
    active: dict[str, Claim] = field(default_factory=dict)
    proposed: int = 0
    rejected: int = 0

    def known(self) -> tuple[KnownMemory, ...]:
        return tuple(
            KnownMemory(
                id, c.subject, c.person, c.kind, c.text, "someone" if c.hearsay else None, []
            )
            for id, c in list(self.active.items())[::-1][:MAX_CONSIDERED]
        )

    def keep(self, claim: Claim, *, approved: bool) -> None:
        self.proposed += 1
        self.rejected += not approved
        if approved and not claim.repeats:
            self.active[f"m{self.proposed}"] = claim
            if claim.replaces:
                self.active.pop(claim.replaces.id, None)


def report(data: Path, chat: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model = _ModelInFiles(folder)
    messages = [each for each in read(data / "messages.jsonl") if each["chat"] == chat]
    learnt = _learn(model, messages)
    if not model.waiting:
        questions = [each for each in read(data / "questions.jsonl") if each["chat"] == chat]
        if answer := model.ask("grade", _grading(learnt, messages, questions)):
            grades = {name: len(set(numbers)) for name, numbers in json.loads(answer).items()}
            print(f"Proposed {learnt.proposed}, rejected {learnt.rejected}.")
            print(f"Of {len(learnt.active)} memories, {grades['wrong']} are wrong.")
            print(
                f"Of {len(questions)} questions, they answer {grades['answered']} in full, ", end=""
            )
            print(f"and {grades['partly']} in part.")
    for path in model.waiting:
        print(f"Answer {path} in {path.with_suffix('.answer').name}")


def _learn(model: _ModelInFiles, messages: Sequence[Record]) -> _Learnt:
    """Stops at the first batch whose proposals are not there yet."""
    learnt = _Learnt()
    for lines in _batches(messages):
        batch = Batch(
            account="main",
            chat=messages[0]["chat"],
            in_group=False,
            persona=None,
            zone=datetime.fromisoformat(messages[0]["at"]).tzinfo,
            lines=lines,
            last=lines[-1].id,
            people={line.sender: line.sender_name for line in lines},
            known=shown_with(lines, learnt.known()),
        )
        if (answer := model.ask("memory", prompts.proposing(batch))) is None:
            break
        for proposal in read_claims(answer, batch) or ():
            claim = checked(proposal, batch)
            if claim.reason:
                learnt.keep(claim, approved=False)
                continue
            review = model.ask("review", prompts.reviewing(claim, batch))
            # Going on as if it were approved saves a round. A rejection changes the later prompts.
            learnt.keep(claim, approved=review is None or read_review(review).approve)
    return learnt


def _batches(messages: Sequence[Record]) -> Iterator[tuple[BatchLine, ...]]:
    """As large as the product makes them when it learns from history."""
    lines: list[BatchLine] = []
    for id, each in enumerate(messages):
        at_ms = to_ms(datetime.fromisoformat(each["at"]))
        who = (each["sender"], each["sender_name"], False, Origin.OTHER)
        lines.append(BatchLine(id, *who, each["text"], at_ms, at_ms, None))
        chars = sum(min(len(line.text), prompts.MAX_LINE_CHARS) for line in lines)
        if len(lines) == MAX_LINES or chars >= MAX_CHARS or id == len(messages) - 1:
            yield tuple(lines)
            lines = []


def _grading(
    learnt: _Learnt, messages: Sequence[Record], questions: Sequence[Record]
) -> list[dict[str, Any]]:
    said = [f"{each['at'][:10]} {each['sender_name']}: {each['text']}" for each in messages]
    by_key = {each["id"]: line for each, line in zip(messages, said, strict=True)}
    material = {
        "memories": [
            {"n": n, "text": claim.text, "lines": [said[line.id] for line in claim.evidence]}
            for n, claim in enumerate(learnt.active.values(), 1)
        ],
        "questions": [
            {"n": n, "q": each["q"], "lines": [by_key[key] for key in each["evidence"]]}
            for n, each in enumerate(questions, 1)
        ],
    }
    content = json.dumps(material, ensure_ascii=False)
    return [{"role": "system", "content": _GRADE}, {"role": "user", "content": content}]
