"""What model calls cost, in words."""

from collections.abc import Iterable

from yanshi_contracts.common.model_calls import Usage


def spent(usage: Iterable[Usage]) -> list[str]:
    """Returns a line for each role."""
    lines = []
    for each in usage:
        calls = "1 call" if each.calls == 1 else f"{each.calls} calls"
        cost = f", cost {each.cost:.4f}" if each.cost else ""
        lines.append(
            f"{each.role}: {calls}, {each.prompt_tokens:,} tokens in "
            f"({each.cached_tokens:,} cached), {each.completion_tokens:,} out{cost}"
        )
    return lines
