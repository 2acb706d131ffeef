"""`[models.ROLE]`: which model plays each role."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, SecretStr, model_validator

from yanshi_contracts.common.faults import Invalid
from yanshi_runtime.settings.section import ModelAddress, Section

Role = Literal[
    "reply", "judge", "check", "memory", "review", "summary", "embedding", "vision", "speech"
]
ROLES: tuple[Role, ...] = get_args(Role)
_INHERITING_ROLES: tuple[Role, ...] = ("reply", "judge", "memory", "review", "summary")


class Model(Section):
    base_url: ModelAddress | None = None
    """Any OpenAI-compatible endpoint."""
    api_key: SecretStr | None = None
    """A local server may need none."""
    model: str | None = None
    """The model's name at that endpoint."""
    timeout_s: float = Field(default=60, gt=0, le=240)
    """The deadline for one whole call."""
    extra_body: dict[str, Any] = Field(default={})
    """Added to each request: a temperature, a token cap, or the switch that turns thinking off."""
    fallback: "Model | None" = None
    """Asked when this one fails. It takes the keys that it leaves out from this one."""

    def over(self, base: "Model", *, without: tuple[str, ...] = ()) -> "Model":
        if self.base_url not in (None, base.base_url):
            # One provider's key and fields must not be sent to another.
            without = (*without, "api_key", "extra_body", "fallback")
        inherited = {key: getattr(base, key) for key in base.model_fields_set - set(without)}
        return Model(**inherited | {key: getattr(self, key) for key in self.model_fields_set})

    def with_fallbacks(self) -> list["Model"]:
        if self.fallback is None:
            return [self]
        return [self, *self.fallback.over(self, without=("fallback",)).with_fallbacks()]


class Price(Section):
    input: float = Field(ge=0)
    """For a million tokens, in any one currency."""
    cached_input: float | None = Field(default=None, ge=0)
    """Without it, cached tokens cost what others do."""
    output: float = Field(ge=0)
    """For a million tokens, reasoning included."""


class Models(Section):
    default: Model = Model()
    reply: Model | None = None
    judge: Model | None = None
    check: Model | None = None
    memory: Model | None = None
    review: Model | None = None
    summary: Model | None = None
    embedding: Model | None = None
    vision: Model | None = None
    speech: Model | None = None
    prices: dict[str, Price] = Field(default={})
    """By model name. A model that is not here has its tokens counted, and no cost."""

    def resolve(self, role: Role) -> Model | None:
        """The role's settings over the default's, or None where the role has no model."""
        own: Model | None = getattr(self, role)
        if role == "check":
            # With no judge the reply's model checks, or a chat that needs none would fall silent.
            base = self.resolve("judge") or self.resolve("reply")
            return own.over(base or Model()) if own else base
        inherits = role in _INHERITING_ROLES
        if own is None:
            return self.default if inherits and self.default.model_fields_set else None
        return own.over(
            self.default, without=() if inherits else ("model", "extra_body", "fallback")
        )

    @model_validator(mode="after")
    def _each_role_is_whole(self) -> Self:
        for role in ROLES:
            model = self.resolve(role)
            for key in ("base_url", "model"):
                if model is not None and getattr(model, key) is None:
                    table = role if getattr(self, role) else "default"
                    raise Invalid("runtime.settings.incomplete_model", table=table, key=key)
        return self
