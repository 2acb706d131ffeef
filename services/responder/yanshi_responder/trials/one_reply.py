"""A reply that is written on trial, and neither stored nor sent."""

from yanshi_contracts.common.model_calls import usage_of
from yanshi_contracts.judge.trials import TriedReply
from yanshi_contracts.judge.turns import Snapshot
from yanshi_responder.replies.composer import Composer
from yanshi_responder.replies.prompt import Prompt


async def try_reply(
    composer: Composer, account: str, snapshot: Snapshot, prompt: Prompt | None = None
) -> TriedReply:
    composed = await composer.compose(account, snapshot.chat, snapshot, prompt)
    return TriedReply(
        bubbles=tuple(bubble.written for bubble in composed.bubbles),
        failure=composed.failure,
        gate=composed.gate,
        took_ms=sum(call.took_ms for call in composed.calls),
        usage=usage_of(composed.calls),
    )
