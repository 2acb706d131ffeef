"""Checks each model by a real call: listing models has passed where every completion failed."""

from yanshi_cli.doctor.finding import Finding
from yanshi_contracts.common.model_calls import ModelFailure
from yanshi_contracts.common.words import say
from yanshi_contracts.judge.trials import RoleCheck
from yanshi_runtime.http.proxies import describe_route, proxy_for
from yanshi_runtime.models.probe import check_roles
from yanshi_runtime.settings import providers
from yanshi_runtime.settings.models import ROLES
from yanshi_runtime.settings.root import Settings

TOOL_TROUBLES = {
    "refused": "It refuses tools, so the twin can set no reminder and look nothing up.",
    "unused": "Asked to call a tool, it called none, so reminders and look-ups may not work.",
}


async def check(settings: Settings) -> list[Finding]:
    if settings.models.resolve("reply") is None:
        words = "None is set, so only the sandbox answers. Run `yanshi init`."
        return [Finding("note", "models", words)]
    return [_finding(settings, each) for each in await check_roles(settings)]


async def check_unread(settings: Settings) -> list[Finding]:
    """Notes the pictures and voice messages that no model is set to read."""
    reply = settings.models.resolve("reply")
    if reply is None:
        return []
    offers = providers.preset_at(reply.base_url).get("offers", {})
    findings = []
    for role in ("vision", "speech"):
        if settings.models.resolve(role) is None:
            words = say("en", f"cli.doctor.unread.{role}")
            if role in offers:
                words += say("en", "cli.doctor.unread.offered", model=offers[role])
            findings.append(Finding("note", f"model for {role}", words))
    return findings


def _finding(settings: Settings, check: RoleCheck) -> Finding:
    role = next(each for each in ROLES if each in check.roles)
    model, subject = settings.models.resolve(role), f"model for {', '.join(check.roles)}"
    assert model is not None and model.base_url is not None
    proxy = proxy_for(model.base_url)
    called = f"{check.model}, called {describe_route(proxy)}"
    switch = ""
    if check.better_switch is not None:
        tables = " and ".join(f"[models.{each}]" for each in check.roles)
        switch = f"In {tables}, use this thinking switch: extra_body = {check.better_switch}"
    if check.failure:
        table = role if getattr(settings.models, role) else "default"
        cure = f"Check base_url, api_key and model in [models.{table}]"
        cure += ", and the proxy." if proxy else "."
        cure = "Top it up." if check.trouble is ModelFailure.NO_MONEY else cure
        return Finding("FAIL", subject, f"{called}: {check.failure}. {switch or cure}")
    if check.tools in TOOL_TROUBLES:
        cure = switch or "Pick a model with tool calls, or switch them on at its server."
        words = f"{called}, answers. {TOOL_TROUBLES[check.tools]} {cure}"
        return Finding("FAIL" if check.tools == "refused" else "note", subject, words)
    if switch:
        return Finding("note", subject, f"{called}, thinks while a chat waits. {switch}")
    does = "answers and calls tools" if check.tools == "called" else "answers"
    return Finding("ok", subject, f"{called}, {does}.")
