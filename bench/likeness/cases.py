"""The key of an export, and a model's answers to its prompts."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from yanshi_contracts.judge.turns import Snapshot

_FILE = "cases.jsonl"


class Case(BaseModel):
    id: str
    owner: str
    snapshot: Snapshot
    real: tuple[str, ...]
    prompt: tuple[str, str]
    """The system's message and the user's, as the model's endpoint got them."""


def write_cases(key: Path, cases: Sequence[Case]) -> None:
    key.mkdir(parents=True, exist_ok=True)
    written = "".join(case.model_dump_json() + "\n" for case in cases)
    (key / _FILE).write_text(written, encoding="utf-8")


def read_cases(key: Path) -> list[Case]:
    written = (key / _FILE).read_text(encoding="utf-8").split("\n")
    return [Case.model_validate_json(line) for line in written if line]


def read_answers(files: Sequence[Path]) -> dict[str, str]:
    answers: dict[str, str] = {}
    for file in files:
        answers |= json.loads(file.read_text(encoding="utf-8"))
    return answers
