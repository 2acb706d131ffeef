"""Checks each model by a real call: listing models has passed where every completion failed."""

import asyncio
import io
from typing import Any, get_args

import segno

from yanshi_cli.doctor.finding import Finding
from yanshi_contracts.calls import Trouble
from yanshi_memory.embedder import Embedder
from yanshi_runtime import perception, silk
from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import Outage
from yanshi_runtime.model_client import ModelClient
from yanshi_runtime.settings.models import Model, Role
from yanshi_runtime.settings.root import Settings

_OWN_CALLS = ("embedding", "vision", "speech")


async def check(settings: Settings) -> list[Finding]:
    if settings.models.resolve("reply") is None:
        return [
            Finding(
                "note", "models", "None is set, so only the sandbox answers. Run `yanshi init`."
            )
        ]
    alike: dict[tuple[str, ...], list[Role]] = {}
    for role in get_args(Role):
        if (model := settings.models.resolve(role)) is not None:
            key = (repr(model), str(model.api_key and model.api_key.get_secret_value()))
            alike.setdefault((*key, role * (role in _OWN_CALLS)), []).append(role)
    return await asyncio.gather(*(_check(settings, roles) for roles in alike.values()))


async def _check(settings: Settings, roles: list[Role]) -> Finding:
    role, subject = roles[0], f"model for {', '.join(roles)}"
    model = settings.models.resolve(role)
    assert model is not None
    table = role if getattr(settings.models, role) else "default"
    cure = f"Check base_url, api_key and model in [models.{table}]"
    try:
        if role == "embedding":
            await _embed(model)
        elif role == "speech":
            await perception.transcribe(model, silk.wav(bytes(2 * silk.SAMPLE_RATE)))
        else:
            async with ModelClient(settings, role, Clock()) as client:
                answer = await client.ask("", _prompt(role))
            first = answer.calls[0]
            if answer.text is None or answer.calls[-1].model != first.model:
                cure = "Top it up" if first.trouble is Trouble.NO_MONEY else cure
                raise Outage(first.error)
    except (Outage, perception.NotHeard) as error:
        return Finding("FAIL", subject, f"{model.model}: {str(error).rstrip('.')}. {cure}.")
    return Finding("ok", subject, f"{model.model} answers.")


async def _embed(model: Model) -> None:
    embedder = Embedder(model)
    try:
        await embedder.embed_query("你好", timeout_s=model.timeout_s)
    finally:
        await embedder.close()


def _prompt(role: Role) -> list[dict[str, Any]]:
    if role != "vision":
        return [{"role": "user", "content": "请只回复一个字：好"}]
    picture = io.BytesIO()
    segno.make_qr("Yanshi").save(picture, kind="png", scale=8)
    return perception.looking_at(picture.getvalue())
