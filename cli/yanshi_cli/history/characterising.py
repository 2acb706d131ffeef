"""The model's half of distilling: one call writes the character, and a second checks it."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import islice

from yanshi_cli.explaining import spent
from yanshi_cli.history.archive import Archive
from yanshi_cli.history.consent import Consent
from yanshi_cli.terminal import show
from yanshi_contracts.memories import Kind, Memory, Source, Subject
from yanshi_contracts.messages import Origin
from yanshi_contracts.personas import Language
from yanshi_runtime.clock import Clock
from yanshi_runtime.model_client import ModelClient
from yanshi_runtime.settings.models import Role
from yanshi_runtime.tokens import estimate_tokens
from yanshi_twin.persona import claims
from yanshi_twin.persona.claims import Claim, Prompt
from yanshi_twin.persona.corpus import Turn
from yanshi_twin.persona.privacy import looks_private

_MAX_MEMORIES = 30
_TOKENS_OUT = 1500
_MEASURED_ONLY = "The draft has the measured half only."


def characterise(
    archive: Archive,
    consent: Consent,
    turns: Sequence[Turn],
    until: int,
    language: Language,
    names: set[str],
) -> list[Claim]:
    """The claims that passed every check."""
    models = archive.settings.models
    if not (models.resolve("memory") and models.resolve("review")):
        show(f"No model is set. {_MEASURED_ONLY}")
        return []
    memories = list(islice(_own_memories(archive, {t.chat for t in turns}, until), _MAX_MEMORIES))
    withheld = consent.withheld(archive, {turn.chat for turn in turns})
    lines = claims.spread(turn for turn in turns if turn.chat not in withheld)
    known = [memory.text for memory in memories if memory.chat not in withheld]
    material = [*(line for _, line in lines), *known]
    if not material:
        show(_MEASURED_ONLY)
        return []
    show("", " | ".join(material), "")
    prompt = claims.writing(material, language)
    tokens = sum(estimate_tokens(message["content"]) for message in prompt)
    cited = tokens * min(len(material), claims.MAX_CLAIMS * claims.MAX_EVIDENCE) // len(material)
    what = f"the {len(lines)} lines of your own and {len(known)} memories above, in two calls"
    if not consent.to_send(archive, "memory", what, (tokens + cited + _TOKENS_OUT, _TOKENS_OUT)):
        show(_MEASURED_ONLY)
        return []
    found = claims.read_claims(asyncio.run(_ask(archive, "memory", prompt)), material, names)
    checked = [claim for claim in found if not claim.refusal]
    if checked:
        answer = asyncio.run(_ask(archive, "review", claims.checking(checked)))
        checked = claims.judged(checked, answer)
    for claim in (*found, *checked):
        if claim.refusal:
            show(f"Left out, as {claim.refusal}: {claim.text}")
    if not (passed := [claim for claim in checked if not claim.refusal]):
        show(f"The model gave no claim that passed its checks. {_MEASURED_ONLY}")
    return passed


async def _ask(archive: Archive, role: Role, prompt: Prompt) -> str:
    async with ModelClient(archive.settings, role, Clock()) as model:
        answer = await model.ask(archive.account, prompt)
    show(*spent(answer.calls))
    if answer.text is None:
        show(f"The model failed: {answer.error}")
    return answer.text or ""


def _own_memories(archive: Archive, chats: set[str], until: int) -> Iterator[Memory]:
    """Reviewed memories of the owner that rest on the owner's own lines, and none of the twin's."""
    for each in archive.client.items(archive.path("memories")):
        memory = Memory(**each)
        if (
            (memory.subject is Subject.SELF or memory.person in archive.setup.owner_ids)
            and memory.kind is not Kind.PROMISE
            and memory.chat in chats
            and not looks_private(memory.text)
            and all(source.at.timestamp() < until for source in memory.sources)
        ):
            origins = {_origin(archive, memory.chat, source) for source in memory.sources}
            if Origin.OWNER in origins and origins <= {Origin.OWNER, Origin.OTHER}:
                yield memory


def _origin(archive: Archive, chat: str, source: Source) -> str | None:
    second = int(source.at.timestamp())
    around = archive.page(chat=chat, since=second, until=second + 1, limit=1000)["items"]
    return next((line[4] for line in around if line[8] == source.id), None)
