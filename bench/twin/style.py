"""Does the first half of a speaker's lines pick out their second half?"""

import json
from pathlib import Path

from yanshi_history.persona.distance import Scale

_SPEAKERS = 10


def measure(data: Path) -> None:
    for name in ("locomo", "irc"):
        said: dict[str, list[str]] = {}
        with (data / name / "messages.jsonl").open(encoding="utf-8") as file:
            for message in map(json.loads, file):
                said.setdefault(message["sender"], []).append(message["text"])
        ranked = sorted(said.values(), key=len, reverse=True)
        groups = [ranked[n : n + _SPEAKERS] for n in range(0, min(len(ranked), 40), _SPEAKERS)]
        print(f"{name}, ten at a time from the most active: {list(map(_picked, groups))}")


def _picked(speakers: list[list[str]]) -> int:
    seconds = [lines[len(lines) // 2 :] for lines in speakers]
    scales = [Scale(lines[: len(lines) // 2]) for lines in speakers]
    return sum(
        min(seconds, key=scale.distance) is own for scale, own in zip(scales, seconds, strict=True)
    )
