"""The calls of the first run: the models' check, the presets, and the settings file."""

import asyncio

from fastapi import APIRouter

from yanshi_console.api.replay import Trials
from yanshi_console.gateway import supervisor
from yanshi_console.gateway.upstreams import Upstreams
from yanshi_contracts.common.base import Page, Service
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.trials import (
    ModelCheck,
    Provider,
    Reload,
    RoleChecks,
    RoleChecksAsk,
    SettingsFile,
    Trial,
)
from yanshi_runtime.http.routing import NO_CHANGE
from yanshi_runtime.settings.accounts import SANDBOX
from yanshi_runtime.settings.root import Settings


def add_routes(router: APIRouter, settings: Settings, upstreams: Upstreams) -> None:
    @router.post("/models/check", openapi_extra=NO_CHANGE)
    async def check_models() -> ModelCheck:
        """Try the real judge, reply and check prompts on a made-up greeting, and then each role."""
        from yanshi_history.persona.trial import greeting

        # A model that cannot answer the check would leave the twin silent.
        checked = greeting().model_copy(update={"settings": ChatSettings(check=True)})
        trials, trial = Trials(upstreams, SANDBOX), Trial(snapshot=checked)
        judged, said = await asyncio.gather(trials.verdict(trial), trials.reply(trial))
        ask = RoleChecksAsk(prompts_worked=bool(judged.verdict and not said.failure))
        roles = await upstreams.ask(Service.RESPONDER, "/models/roles/check", ask, RoleChecks)
        return ModelCheck(
            roles=roles.items,
            judge_failure="" if judged.verdict else judged.reason,
            reply_failure=said.failure,
            reply=said.bubbles,
            took_ms=said.took_ms,
        )

    @router.get("/models/providers")
    async def list_providers() -> Page[Provider]:
        """The lines that `yanshi init` would write for each."""
        from yanshi_runtime.settings.providers import with_blanks

        return Page(items=list(with_blanks()))

    @router.get("/settings")
    async def get_settings_file() -> SettingsFile:
        """Where the settings are. What they hold is never shown."""
        return SettingsFile(
            path=supervisor.settings_file(), has_public_url=bool(settings.public_url)
        )

    @router.post("/settings/reload")
    async def reload_settings() -> Reload:
        """Have `yanshi up` read its file again, and restart the services if it has changed."""
        return Reload(restarting=await supervisor.ask_to_reload(settings.required_admin_token()))
