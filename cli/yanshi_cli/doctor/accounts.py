"""Checks the running Yanshi, and through it each endpoint: only the outbox calls one."""

import asyncio
from datetime import UTC, datetime, timedelta

import httpx2

from yanshi_cli.doctor.finding import Finding
from yanshi_contracts.outbox.endpoints import AccountStatus, LoginKind, ReceiveStatus
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.http.client import http_client
from yanshi_runtime.settings.root import Settings

_LONG_SILENCE = timedelta(days=1)
_GEWE_PATIENCE_S = 3


async def check(settings: Settings) -> list[Finding]:
    try:
        client = ApiClient(settings)
        await asyncio.to_thread(client.call, "GET", "/audit")
    except SetupError as error:
        return [Finding("FAIL", "Yanshi", f"{error} Endpoints are checked through it.")]
    real = [name for name, each in settings.accounts.items() if not each.channel.is_sandbox]
    found = await asyncio.gather(*(asyncio.to_thread(_account, settings, client, n) for n in real))
    running = Finding("ok", "Yanshi", "Every service answers.")
    return [running, *(finding for findings in found for finding in findings)]


def _account(settings: Settings, client: ApiClient, name: str) -> list[Finding]:
    hearing = ReceiveStatus.model_validate(client.call("GET", f"/accounts/{name}/hearing"))
    findings = [_endpoint(client, name)]
    if settings.accounts[name].channel.callbacks:
        findings.append(_callback(settings, name, hearing))
    is_bot = settings.accounts[name].channel.login is LoginKind.PAIRING
    if is_bot:
        findings += _bot(settings, client, name)
    last = hearing.last_heard_at
    if not is_bot and last is not None and datetime.now(UTC) - last > _LONG_SILENCE:
        cure = f"If messages were sent since, run `yanshi login {name} --again`."
        if settings.accounts[name].channel.login is LoginKind.OWN_PROGRAM:
            cure = "If messages were sent since, check the bridge and its login."
        findings.append(Finding("note", name, f"Nothing has come since {last:%Y-%m-%d}. {cure}"))
    if hearing.undecoded:
        words = (
            f"{hearing.undecoded} payloads were kept raw. After an upgrade, run `yanshi redecode`."
        )
        findings.append(Finding("note", name, words))
    return findings


def _endpoint(client: ApiClient, name: str) -> Finding:
    try:
        answer = client.call("GET", f"/accounts/{name}/status", check=True)
    except SetupError as error:
        return Finding("FAIL", name, f"{error} Check its base_url, token and proxy.")
    status = AccountStatus.model_validate(answer)
    if status.stopped_until is not None:
        cure = f"Look at the phone, then run `yanshi login {name} --resume`."
        return Finding("FAIL", name, f"It was stopped on signs of risk control. {cure}")
    if not status.online:
        cure = f"Run `yanshi login {name} --again`."
        if status.login is LoginKind.OWN_PROGRAM:
            cure = "Check the bridge, its login, and the token in the settings."
        elif status.login is LoginKind.PAIRING:
            cure = "Check the credentials and the proxy in the settings."
        return Finding("FAIL", name, f"Offline: {status.problem}. {cure}")
    who = status.self_name or status.self_id
    return Finding("ok", name, f"Online through {status.endpoint}{f', as {who}' if who else ''}.")


def _bot(settings: Settings, client: ApiClient, name: str) -> list[Finding]:
    """Returns a note for each step of setting a bot up that is still to do."""
    status = AccountStatus.model_validate(client.call("GET", f"/accounts/{name}/status"))
    steps = [str(each) for each in status.advice]
    if not settings.accounts[name].owner_ids:
        steps.insert(0, f"It does not know its owner. Run `yanshi login {name}`.")
    return [Finding("note", name, step) for step in steps]


def _callback(settings: Settings, name: str, hearing: ReceiveStatus) -> Finding:
    subject, url = f"{name}'s callback", settings.callback_url(name)
    if url is None and settings.public_url is not None:
        heard = "Messages have come." if hearing.last_heard_at else "No message has come yet."
        return Finding("note", subject, f"{heard} With no hook_secret here, no ping was sent.")
    if url is None:
        if hearing.last_heard_at is not None:
            return Finding("ok", subject, "Messages have come, at an address that was set by hand.")
        cure = "Set public_url to an address that GeWe can reach: docs/wechat.md has a tunnel."
        return Finding("FAIL", subject, f"No message has come yet. {cure}")
    try:
        ping, is_ours = asyncio.run(_ping(url))
    except httpx2.HTTPError as error:
        words = f"{settings.public_url} did not answer within 3 s ({type(error).__name__})."
        return Finding("FAIL", subject, f"{words} Start the tunnel, or mend public_url.")
    if not (ping.is_success and is_ours):
        words = f"{settings.public_url} answered HTTP {ping.status_code}, but not as this Yanshi."
        return Finding("FAIL", subject, f"{words} Point the tunnel at public_port.")
    if httpx2.URL(url).host in ("localhost", "127.0.0.1", "::1"):
        words = "public_url is loopback, which a hosted GeWe or one in a container cannot reach."
        return Finding("note", subject, words)
    return Finding("ok", subject, f"A ping arrived through {settings.public_url}.")


async def _ping(url: str) -> tuple[httpx2.Response, bool]:
    """Returns the answer to a test callback, and whether this Yanshi gave it."""
    async with http_client(within_s=_GEWE_PATIENCE_S) as outside:
        ping = await outside.post(url, json={"testMsg": "yanshi doctor"})
        # Only Yanshi refuses a GET in these words, and only for the right secret.
        return ping, "A callback is a POST" in (await outside.get(url)).text
