"""A whole run, as the console puts it together from three services."""

from pydantic import computed_field

from yanshi_contracts.common.model_calls import Usage, usage_of
from yanshi_contracts.judge.turns import JudgedRun
from yanshi_contracts.outbox.sends import Send
from yanshi_contracts.responder.check import Attempt


class RunInFull(JudgedRun):
    draft: tuple[str, ...]
    gate: tuple[str, ...]
    attempts: tuple[Attempt, ...] = ()
    sends: tuple[Send, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def usage(self) -> tuple[Usage, ...]:
        return usage_of(self.model_calls)
