"""From a model's answer to the messages that are sent."""

from yanshi_contracts.turns import MAX_BUBBLES

MAX_REPLY_CHARS = 2000


def split_bubbles(answer: str) -> tuple[str, ...]:
    """A line is a bubble, and the last bubble takes all the lines that are left."""
    lines = [line.strip() for line in answer.splitlines() if line.strip()]
    return tuple(filter(None, [*lines[: MAX_BUBBLES - 1], "\n".join(lines[MAX_BUBBLES - 1 :])]))
