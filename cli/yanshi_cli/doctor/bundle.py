"""`yanshi doctor --bundle`: a report for Yanshi's makers, with no name, id, word or secret."""

import json
import platform
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import typer

from yanshi_cli.doctor.finding import Finding
from yanshi_cli.terminal import show
from yanshi_contracts.judge.runs import RunInFull
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.settings import providers
from yanshi_runtime.settings.models import ROLES
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.own_literals import literals_in, only_own_words

_PACKAGES = ("yanshi", "fastapi", "httpx2", "mcp", "nats-py", "openai", "sqlalchemy", "websockets")
_OWN_PACKAGES = ("yanshi_channels", "yanshi_cli.doctor", "yanshi_runtime", "yanshi_outbox")
_LATEST = 100


def write_bundle(settings: Settings, findings: Sequence[Finding]) -> None:
    text = json.dumps(_bundle(settings, findings), ensure_ascii=False, indent=1)
    path = Path(f"yanshi-bundle-{datetime.now(UTC):%Y%m%d-%H%M%S}.json")
    show("", text, "")
    if not _is_wanted(path):
        show("Nothing was saved.")
        return
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(f"{text}\n")
    except OSError as error:
        raise SetupError("cli.doctor.not_saved", file=path, cause=error.strerror) from None
    show(f"Saved {path}. Nothing was sent anywhere.")


def _is_wanted(path: Path) -> bool:
    try:
        return typer.confirm(f"Save the above as {path}?", default=True)
    except typer.Abort:
        # With no terminal there is nobody to ask, and the flag has asked for it.
        return not sys.stdin.isatty()


def _bundle(settings: Settings, findings: Sequence[Finding]) -> dict[str, Any]:
    aliases = {name: f"account {number}" for number, name in enumerate(settings.accounts, 1)}
    system = {"python": platform.python_version(), "system": f"{sys.platform} {platform.machine()}"}
    return {
        "versions": {package: version(package) for package in _PACKAGES} | system,
        "database": "PostgreSQL" if settings.database_url else "SQLite",
        "providers": {
            role: _provider_at(model.base_url)
            for role in ROLES
            if (model := settings.models.resolve(role))
        },
        "checks": [
            f"{each.level}: {_subject(each.subject, aliases)}: {_own(each.words)}"
            for each in findings
        ],
        "accounts": {alias: _account(settings, name) for name, alias in aliases.items()},
    }


def _provider_at(base_url: str | None) -> str:
    preset = providers.preset_at(base_url)
    return next(name for name, each in providers.presets().items() if each == preset)


def _subject(subject: str, aliases: dict[str, str]) -> str:
    name, mark, rest = subject.partition("'s ")
    if name in aliases:
        return aliases[name] + (mark and _own(mark + rest))
    is_of_models = set(subject.removeprefix("model for ").split(", ")) <= set(ROLES)
    return subject if is_of_models else _own(subject)


def _account(settings: Settings, name: str) -> dict[str, Any]:
    found: dict[str, Any] = {"endpoint": settings.accounts[name].endpoint}
    try:
        client, path = ApiClient(settings), f"/accounts/{name}"
        found["unread_payloads"] = _counted(client.call("GET", f"{path}/unread-payloads")["items"])
        found["failed_model_calls"] = _counted(_failed_model_calls(client, path))
        found["failed_sends"] = _counted(_failed_sends(client, path))
    except SetupError as error:
        found["not_read"] = _own(str(error))
    return found


def _failed_model_calls(client: ApiClient, path: str) -> Iterator[dict[str, Any]]:
    for listed in client.items(f"{path}/runs", last=_LATEST, with_snapshot=True):
        run = RunInFull.model_validate(client.call("GET", f"{path}/runs/{listed['id']}"))
        for call in run.model_calls:
            if call.trouble is not None:
                yield {
                    "role": call.role,
                    "trouble": call.trouble,
                    "status": call.status,
                    "error": _own(call.error or ""),
                    "messages": [_own(str(message.get("role"))) for message in call.messages],
                }


def _failed_sends(client: ApiClient, path: str) -> Iterator[dict[str, Any]]:
    for state in ("failed", "unknown"):
        for send in islice(client.items(f"{path}/sends", state=state, order="newest"), _LATEST):
            yield {"state": state, "reason": _own(send["reason"])}


def _counted(items: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    counts = Counter(json.dumps(item) for item in items)
    return [{"times": times, **json.loads(item)} for item, times in counts.most_common()]


def _own(text: str) -> str:
    return only_own_words(text, literals_in(*_OWN_PACKAGES))
