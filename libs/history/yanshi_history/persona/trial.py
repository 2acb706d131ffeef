"""The persona test: real exchanges as snapshots, the score, and the blind page."""

import random
from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import NamedTuple

from yanshi_contracts.common.words import Language, say
from yanshi_contracts.ingest.history import StoredLine
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Line, Snapshot
from yanshi_contracts.memory.distilling import StyleScore
from yanshi_contracts.memory.recall import Recollection
from yanshi_history.pages import render
from yanshi_history.persona.corpus import Exchange, Turn
from yanshi_history.persona.distance import Scale
from yanshi_history.persona.files import persona_from_file
from yanshi_history.persona.habits import texts_of

_PAGE_WORDS = ("tag", "title", "lead", "real", "twin", "result")
_WINDOW_LINES = 3
_DRAWS = 20


class Tried(NamedTuple):
    heard: Sequence[Line]
    real: Sequence[str]
    twin: Sequence[str]
    bare: Sequence[str]


def greeting() -> Snapshot:
    """To check a model with the real prompts: listing models has passed where every call failed."""
    persona = persona_from_file("laoyou")
    now = int(datetime.now(UTC).timestamp())
    line = ("friend", now, "friend", "阿林", "other", "text", "在吗", None, "1")
    exchange = Exchange(Turn("friend", now, None, []), (line,))
    snapshot = snapshot_of(exchange, persona, "Asia/Shanghai", "zh")
    # The check is scored apart, so that a weak one is a warning and not a failure of the reply.
    return snapshot.model_copy(update={"settings": ChatSettings(check=False)})


def snapshot_of(
    exchange: Exchange, persona: Persona, timezone: str, language: Language
) -> Snapshot:
    """The moment just before the owner answered."""
    lines, chat = list(map(_line, exchange.before)), exchange.turn.chat
    start = len(lines) - 1
    while start and len(lines) - start < _WINDOW_LINES and lines[start - 1].origin is Origin.OTHER:
        start -= 1
    return Snapshot(
        at=lines[-1].at,
        timezone=timezone,
        chat=chat,
        in_group=exchange.turn.in_group,
        settings=ChatSettings(),
        persona=persona,
        language=language,
        context=tuple(lines[:start]),
        window=tuple(lines[start:]),
        recalled=Recollection(),
    )


def score(tried: Sequence[Tried], earlier: Sequence[Turn]) -> StyleScore:
    """The owner's end is drawn at the same size, since any small sample seems farther off."""
    scale, chance = Scale(line for each in tried for line in each.real), random.Random(0)
    draws = (chance.sample(earlier, min(len(tried), len(earlier))) for _ in range(_DRAWS))
    own = fmean(scale.distance(texts_of(turns)) for turns in draws)
    twin = scale.distance(line for each in tried for line in each.twin)
    bare = scale.distance(line for each in tried for line in each.bare)
    closeness = (bare - twin) / (bare - own) if bare > own else None
    return StyleScore(own=own, twin=twin, bare=bare, closeness=closeness, answers=len(tried))


def bare_prompt(language: Language) -> str:
    """Returns the prompt of a persona that knows nothing of the owner."""
    return say(language, "history.persona.bare")


def blind_page(tried: Sequence[Tried], language: Language) -> str:
    rounds = [
        (each.heard, random.sample([(True, each.real), (False, each.twin)], 2)) for each in tried
    ]
    words = {key: say(language, f"history.persona.blind.{key}") for key in _PAGE_WORDS}
    return render("blind", rounds=rounds, w=words)


def _line(stored: StoredLine) -> Line:
    _, at, sender, name, origin, _, text, _, id = stored
    when = datetime.fromtimestamp(at, UTC)
    return Line(id=id, sender=sender, sender_name=name, origin=Origin(origin), at=when, text=text)
