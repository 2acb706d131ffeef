"""`[models.ROLE]`: which model plays each role."""

from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from yanshi_runtime.settings.section import HttpAddress, Section

Role = Literal["reply", "judge", "memory", "review", "summary", "embedding", "vision", "speech"]
_INHERITING_ROLES: tuple[Role, ...] = ("reply", "judge", "memory", "review", "summary")


class Model(Section):
    base_url: HttpAddress | None = None
    """Any OpenAI-compatible endpoint."""
    api_key: SecretStr | None = None
    """A local server may need none."""
    model: str | None = None
    """The model's name at that endpoint."""
    timeout_s: float = Field(default=60, gt=0, le=240)
    """The deadline for one whole call."""


class Models(Section):
    default: Model = Model()
    reply: Model | None = None
    judge: Model | None = None
    memory: Model | None = None
    review: Model | None = None
    summary: Model | None = None
    embedding: Model | None = None
    vision: Model | None = None
    speech: Model | None = None

    def resolve(self, role: Role) -> Model | None:
        """The role's settings over the default's, or None where the role has no model."""
        own: Model | None = getattr(self, role)
        if own is None:
            inherits = role in _INHERITING_ROLES and self.default.model_fields_set
            return self.default if inherits else None
        inherited = self.default.model_dump(exclude_unset=True)
        if role not in _INHERITING_ROLES:
            inherited.pop("model", None)
        if own.base_url not in (None, self.default.base_url):
            # One provider's key must not be sent to another.
            inherited.pop("api_key", None)
        return Model(**inherited | own.model_dump(exclude_unset=True))

    @model_validator(mode="after")
    def _each_role_is_whole(self) -> Self:
        role: Role
        for role in (*_INHERITING_ROLES, "embedding", "vision", "speech"):
            model = self.resolve(role)
            for key in ("base_url", "model"):
                if model is not None and getattr(model, key) is None:
                    table = role if getattr(self, role) else "default"
                    raise ValueError(f"[models.{table}] has no {key}")
        return self
