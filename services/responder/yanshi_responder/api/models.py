"""The models in use, and whether they have been seen to answer."""

import hashlib

from fastapi import APIRouter

from yanshi_contracts.judge.trials import ModelsInUse, RoleChecks, RoleChecksAsk
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.http.routing import NO_CHANGE
from yanshi_runtime.service.moments import clear_moment, get_moment, set_moment
from yanshi_runtime.settings.models import ROLES
from yanshi_runtime.settings.root import Settings


def add_routes(router: APIRouter, settings: Settings, database: Database, clock: Clock) -> None:
    checked = f"models checked {_fingerprint(settings)}"

    @router.get("/models")
    async def get_models() -> ModelsInUse:
        """The models in use. Their addresses and keys are never shown."""
        resolved = {role: settings.models.resolve(role) for role in ROLES}
        return ModelsInUse(
            roles={role: each.model for role, each in resolved.items() if each and each.model},
            checked_at=await database.read(lambda tx: get_moment(tx, checked)),
        )

    @router.post("/models/roles/check", openapi_extra=NO_CHANGE)
    async def check_each_role(ask: RoleChecksAsk | None = None) -> RoleChecks:
        """Try each role's model: its answer, its thinking switch, and a tool call."""
        from yanshi_runtime.models.probe import check_roles

        checks = tuple(await check_roles(settings))
        failed = {role for each in checks if each.failure for role in each.roles}
        if ask and ask.prompts_worked and not failed & {"reply", "judge", "check"}:
            await database.write(lambda tx: set_moment(tx, checked, clock.now()))
        elif ask:
            await database.write(lambda tx: clear_moment(tx, checked))
        return RoleChecks(items=checks)


def _fingerprint(settings: Settings) -> str:
    """Returns a digest that changes with the reply or judge model, its address or its key."""
    digest = hashlib.sha256()
    for model in filter(None, (settings.models.resolve("reply"), settings.models.resolve("judge"))):
        key = model.api_key and model.api_key.get_secret_value()
        digest.update(repr((model.base_url, model.model, key)).encode())
    return digest.hexdigest()[:16]
