"""How many lines that people really wrote would pass the gate unchanged, as the twin's replies.

Each line answers the one before it, after the 20 before that. Its writer's earlier lines count
as the twin's own.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Line
from yanshi_responder.gate.form import Gate
from yanshi_responder.replies.bubbles import split_bubbles
from yanshi_testkit.data.samples import snapshot

_EARLIER_LINES = 21


def change_to(said: Line, earlier: list[Line]) -> str | None:
    """Returns what the gate did to a line, or None if its words go out as they were written."""
    own = {"origin": Origin.TWIN, "sender": "", "sender_name": ""}
    lines = [
        each.model_copy(update=own) if each.sender == said.sender else each for each in earlier
    ]
    scene = snapshot(in_group=True, context=lines[:-1], window=lines[-1:])
    gated = Gate(scene, nicknames=[said.sender_name]).apply(said.text)
    sent = "\n".join(bubble.text for bubble in split_bubbles(gated.text, scene))
    if _lines_of(sent) == _lines_of(said.text):
        return None
    return f"refused {gated.refused}" if gated.refused else f"mended {', '.join(gated.mended)}"


def _lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def measure(log: Path) -> None:
    chats: dict[str, list[Line]] = defaultdict(list)
    for message in map(json.loads, log.read_text("utf-8").splitlines()):
        if message["text"].strip():
            chats[message["chat"]].append(Line.model_validate(message | {"origin": Origin.OTHER}))
    changes = Counter(
        change_to(said, lines[max(0, place - _EARLIER_LINES) : place])
        for lines in chats.values()
        for place, said in enumerate(lines)
    )
    total, unchanged = changes.total(), changes.pop(None, 0)
    print(f"{log}: {unchanged}/{total} as written ({unchanged / total:.2%}). {dict(changes)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, nargs="+", help="Messages as lines of JSON.")
    for log in parser.parse_args().logs:
        measure(log)
