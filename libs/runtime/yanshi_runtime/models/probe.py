"""Finds out by real calls which thinking switch a model takes, and whether it calls a tool."""

import asyncio
import io
from typing import Any

from yanshi_contracts.common.model_calls import ModelFailure
from yanshi_contracts.judge.trials import RoleCheck
from yanshi_runtime.clock import Clock
from yanshi_runtime.media import describing
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.settings import providers
from yanshi_runtime.settings.models import ROLES, Model, Role
from yanshi_runtime.settings.providers import Switch
from yanshi_runtime.settings.root import Settings

_PARAMETER_REFUSALS = (200, 400, 422)
_OWN_CALLS = ("reply", "embedding", "vision", "speech")
_GREETING = [{"role": "user", "content": "请只回复一个字：好"}]
_TOOL_REQUEST = [{"role": "user", "content": "请调用 set_timer 工具，定一个 5 分钟的闹钟。"}]
_MINUTES = {"type": "object", "properties": {"minutes": {"type": "integer"}}}
_TIMER = {"name": "set_timer", "description": "定一个闹钟。", "parameters": _MINUTES}


async def check_roles(settings: Settings) -> list[RoleCheck]:
    """Tries every role as it is set. Roles that are set alike share one trial."""
    alike: dict[tuple[object, ...], list[Role]] = {}
    for role in ROLES:
        if (model := settings.models.resolve(role)) is not None:
            needs = role if role in _OWN_CALLS else role in providers.WITHOUT_THINKING
            alike.setdefault((repr(model), model.api_key, needs), []).append(role)
    return await asyncio.gather(*(_check(settings, roles) for roles in alike.values()))


async def find_switch(
    settings: Settings, role: Role, switches: list[Switch]
) -> tuple[Switch, RoleCheck]:
    """Returns the first switch that leaves nothing to mend, or else the best, with its result."""
    model = settings.models.resolve(role)
    assert model is not None
    others = providers.without_switch(model.extra_body)
    tried: list[tuple[Switch, RoleCheck]] = []
    for switch in switches:
        switched = model.model_copy(update={"extra_body": others | switch})
        check = await _try(settings, role, switched)
        tried.append((switch, check))
        if not _a_switch_may_help(role, check):
            break
    return min(tried, key=lambda each: _shortcomings(role, *each))


async def _check(settings: Settings, roles: list[Role]) -> RoleCheck:
    role, model = roles[0], settings.models.resolve(roles[0])
    assert model is not None
    check = (await _try(settings, role, model)).model_copy(update={"roles": tuple(roles)})
    if not _a_switch_may_help(role, check):
        return check
    current = providers.switch_in(model.extra_body)
    switches = providers.switches_to_try(providers.preset_at(model.base_url), role)
    switch, best = await find_switch(settings, role, [each for each in switches if each != current])
    if _shortcomings(role, switch, best) < _shortcomings(role, current, check):
        return check.model_copy(update={"better_switch": providers.as_inline(switch)})
    return check


def _a_switch_may_help(role: Role, check: RoleCheck) -> bool:
    if role in ("embedding", "speech"):
        return False
    thinks_needlessly = check.thinks and role in providers.WITHOUT_THINKING
    return check.refused_a_parameter or check.tools == "refused" or thinks_needlessly


def _shortcomings(role: Role, switch: Switch, check: RoleCheck) -> tuple[bool, ...]:
    """Sorts results, the best first. Where thinking cannot be off, less of it is the next best."""
    thinks = check.thinks and role in providers.WITHOUT_THINKING
    thinks_fully = thinks and switch != providers.THINK_LESS
    is_ignored = thinks_fully and bool(switch)
    return (
        bool(check.failure),
        check.tools in ("refused", "unused"),
        thinks,
        thinks_fully,
        is_ignored,
    )


async def _try(settings: Settings, role: Role, model: Model) -> RoleCheck:
    alone = model.model_copy(update={"fallback": None})
    async with ModelClient(settings, role, Clock(), instead=alone) as client:
        answer = await _call(client, role)
    last = answer.calls[-1]
    found: dict[str, Any] = {"roles": (role,), "model": client.name, "thinks": last.has_reasoned}
    if last.trouble is not None:
        is_refusal = (
            last.trouble is ModelFailure.BAD_SETTINGS and last.status in _PARAMETER_REFUSALS
        )
        return RoleCheck(
            **found,
            failure=answer.error,
            failure_phrase=answer.error_phrase,
            trouble=last.trouble,
            refused_a_parameter=is_refusal,
        )
    if role != "reply":
        return RoleCheck(**found)
    if last.without_tools:
        return RoleCheck(**found, tools="refused")
    return RoleCheck(**found, tools="called" if answer.proposal else "unused")


async def _call(client: ModelClient, role: Role) -> Answer:
    match role:
        case "reply":
            tools = [{"type": "function", "function": _TIMER}]
            return await client.ask("", _TOOL_REQUEST, tools=tools)
        case "embedding":
            return await client.embed("", ["你好"])
        case "speech":
            from yanshi_runtime.media import silk

            return await describing.transcribe(client, "", silk.wav(bytes(2 * silk.SAMPLE_RATE)))
        case "vision":
            import segno

            picture = io.BytesIO()
            segno.make_qr("Yanshi").save(picture, kind="png", scale=8)
            return await client.ask("", describing.image_prompt(picture.getvalue()))
        case _:
            return await client.ask("", _GREETING)
