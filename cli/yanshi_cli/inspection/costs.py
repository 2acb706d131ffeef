"""What model calls cost, in words."""

from collections.abc import Iterable

from yanshi_contracts.common.model_calls import Usage


def spent(usage: Iterable[Usage]) -> list[str]:
    return [
        f"{each.role}: {each.calls} call{'s' * (each.calls != 1)}, "
        f"{each.prompt_tokens:,} tokens in ({each.cached_tokens:,} cached), "
        f"{each.completion_tokens:,} out" + (f", cost {each.cost:.4f}" if each.cost else "")
        for each in usage
    ]
