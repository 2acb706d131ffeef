"""The record of a model call, and what calls cost."""

from collections.abc import Iterable, Sequence
from datetime import date
from enum import StrEnum
from typing import Any, ClassVar

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract, Event, Service
from yanshi_contracts.common.words import Phrase


class ModelFailure(StrEnum):
    """Why a call failed, sorted by what the caller does next."""

    NO_MONEY = "no_money"
    """Stop, and tell the owner."""
    BAD_SETTINGS = "bad_settings"
    """The key, the address, the model's name or a parameter is wrong. Tell the owner."""
    FILTERED = "filtered"
    """The provider's content filter refused it. The same text will be refused again."""
    TOO_LONG = "too_long"
    BUSY = "busy"
    """Worth another try."""
    NO_ANSWER = "no_answer"
    NO_TOOLS = "no_tools"
    """The provider refused a request for the tools in it. Tell the owner if they were lost."""


class ModelCall(Contract):
    role: str
    model: str
    at: AwareDatetime
    took_ms: int
    messages: tuple[dict[str, Any], ...]
    """The request, as it was sent."""
    answer: str | None = None
    """As it came, with any reasoning."""
    error: str | None = None
    error_phrase: Phrase | None = None
    """`error`, to be said in either language."""
    trouble: ModelFailure | None = None
    status: int | None = None
    """The HTTP status of a refusal."""
    has_reasoned: bool = False
    without_tools: bool = False
    """The turn had tools, which were left out because the provider refuses them."""
    prompt_tokens: int | None = None
    """Estimated where the endpoint answered without a count."""
    cached_tokens: int | None = None
    """Part of `prompt_tokens`."""
    completion_tokens: int | None = None
    cost: float | None = None
    """In the currency of `[models.prices]`, where that names the model."""
    late: bool = False
    """Its worker had lost the turn by then, so it is evidence and nothing more."""


class Usage(Contract):
    role: str
    calls: int
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    cost: float


def usage_of(calls: Iterable[ModelCall]) -> tuple[Usage, ...]:
    by_role: dict[str, list[ModelCall]] = {}
    for call in calls:
        by_role.setdefault(call.role, []).append(call)
    return tuple(
        Usage(
            role=role,
            calls=len(made),
            prompt_tokens=sum(call.prompt_tokens or 0 for call in made),
            cached_tokens=sum(call.cached_tokens or 0 for call in made),
            completion_tokens=sum(call.completion_tokens or 0 for call in made),
            cost=sum(call.cost or 0 for call in made),
        )
        for role, made in by_role.items()
    )


def added_up(usage: Iterable[Usage]) -> tuple[Usage, ...]:
    """Returns one total for each role."""
    totals: dict[str, Usage] = {}
    for each in usage:
        if earlier := totals.get(each.role):
            counts = Usage.model_fields.keys() - {"role"}
            sums = {key: getattr(each, key) + getattr(earlier, key) for key in counts}
            each = earlier.model_copy(update=sums)
        totals[each.role] = each
    return tuple(totals.values())


def trouble_for_the_owner(calls: Sequence[ModelCall]) -> ModelFailure | None:
    """Returns a failure that will not mend by itself, even if a fallback answered this time."""
    for call in calls:
        if call.trouble in (ModelFailure.NO_MONEY, ModelFailure.BAD_SETTINGS):
            return call.trouble
    ended_refused = bool(calls) and calls[-1].trouble is ModelFailure.NO_TOOLS
    lost_tools = ended_refused or any(call.without_tools for call in calls)
    return ModelFailure.NO_TOOLS if lost_tools else None


class ChatUsage(Usage):
    """One role's calls for one chat on one day."""

    day: date
    chat: str


class TokensSpent(Event):
    """Model calls were made for a chat outside any turn. They count against its budget."""

    subject: ClassVar[str] = "yanshi.event.tokens.spent.v1"
    consumers: ClassVar[tuple[Service, ...]] = (Service.JUDGE,)

    key: str
    """Names the work, so that it is counted once."""
    account: str
    chat: str
    at: AwareDatetime
    usage: tuple[Usage, ...]
