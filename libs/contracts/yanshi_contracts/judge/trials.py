"""The models, tried on a snapshot. Nothing is stored or sent, and no budget is charged."""

from typing import ClassVar, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, Field, field_validator

from yanshi_contracts.common.base import Body, Contract, Id, Request, Service
from yanshi_contracts.common.faults import Invalid
from yanshi_contracts.common.model_calls import ModelFailure, Usage
from yanshi_contracts.common.words import Phrase
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.runs import RunInFull
from yanshi_contracts.judge.turns import Line, Snapshot, Verdict


class Trial(Body):
    snapshot: Snapshot
    prompt: list[dict[str, str]] | None = None
    """In place of the one that the snapshot would give."""
    model: Id | None = None
    """Another model at the role's endpoint."""

    @field_validator("snapshot")
    @classmethod
    def _can_be_answered(cls, snapshot: Snapshot) -> Snapshot:
        if snapshot.persona is None or not (snapshot.window or snapshot.task):
            raise Invalid("contracts.common.cause.nothing_to_answer")
        try:
            ZoneInfo(snapshot.timezone)
        except (LookupError, OSError, ValueError):
            raise Invalid("contracts.common.cause.time_zone") from None
        return snapshot


class PastMoment(Body):
    """Lines of a chat's archive that the owner went on to answer."""

    chat: Id
    in_group: bool
    persona: Persona
    context: tuple[Line, ...] = Field(max_length=300)
    window: tuple[Line, ...] = Field(min_length=1, max_length=50)
    examples_before: AwareDatetime
    """The usual examples are older than this. Moments that share it share a cached prefix."""


class TriedVerdict(Contract):
    verdict: Verdict | None
    """Null if the model gave none."""
    reason: str
    failure_phrase: Phrase | None = None
    """Why the model gave no verdict."""
    snapshot: Snapshot
    """With the attitude and tone that the judge chose."""
    usage: tuple[Usage, ...]


class TriedReply(Contract):
    bubbles: tuple[str, ...]
    failure: str
    failure_phrase: Phrase | None = None
    gate: tuple[str, ...]
    took_ms: int
    usage: tuple[Usage, ...]


class TryReply(Request[TriedReply]):
    """What would the twin say to this snapshot? Nothing is stored or sent."""

    subject: ClassVar[str] = "yanshi.request.try_reply.v1"
    answered_by: ClassVar[Service] = Service.RESPONDER
    answer: ClassVar[type[Contract]] = TriedReply

    account: str
    snapshot: Snapshot


class ReplayAsk(Body):
    persona: Persona | None = None
    """Without one, the models get the very prompts on record."""
    model: Id | None = None
    judge_model: Id | None = None


class ReplaySide(Contract):
    verdict: Verdict | None
    """Null if the judge model failed, which `failure` explains."""
    reason: str
    reason_phrase: Phrase | None = None
    words: tuple[str, ...] = ()
    failure: str = ""
    failure_phrase: Phrase | None = None
    gate: tuple[str, ...] = ()

    @classmethod
    def of(cls, run: RunInFull) -> Self:
        return cls(
            verdict=run.verdict,
            reason=run.reason,
            reason_phrase=run.reason_phrase,
            words=run.draft,
            gate=run.gate,
        )


class Replayed(Contract):
    old: ReplaySide
    new: ReplaySide
    usage: tuple[Usage, ...]


class ModelsInUse(Contract):
    roles: dict[str, str] = Field(default={})
    """The model's name for each role that has one."""
    checked_at: AwareDatetime | None = None
    """When the reply and judge models passed their check. Null if they changed or failed since."""


class RoleChecksAsk(Body):
    prompts_worked: bool = False
    """The real judge and reply prompts were answered just now."""


class RoleCheck(Contract):
    """What a short real call showed of the model that plays these roles."""

    roles: tuple[str, ...]
    model: str
    failure: str = ""
    failure_phrase: Phrase | None = None
    trouble: ModelFailure | None = None
    refused_a_parameter: bool = False
    thinks: bool = False
    tools: Literal["called", "unused", "refused", "not_offered"] = "not_offered"
    better_switch: str | None = None
    """A thinking switch that did better than the one that is set, as TOML. `{}` is no switch."""


class RoleChecks(Contract):
    items: tuple[RoleCheck, ...]


class ModelCheck(Contract):
    """The real judge and reply prompts, on a made-up greeting."""

    judge_failure: str
    reply_failure: str
    reply: tuple[str, ...]
    took_ms: int
    roles: tuple[RoleCheck, ...] = ()


class Provider(Contract):
    name: str
    note: str
    lines: str
    """For the settings file, with blanks to fill in."""
    fixes_address: bool = False
    """The first run can write it, given a model's name and perhaps a key."""
    needs_key: bool = True


class SettingsFile(Contract):
    path: str | None
    """Null where `yanshi up` does not run the services, which then cannot reload it."""
    has_public_url: bool = False


class Reload(Contract):
    restarting: bool
    """The file has changed, so the services stop and start again. `/readyz` says when."""
