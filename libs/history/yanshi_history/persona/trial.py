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
from yanshi_contracts.judge.trials import PastMoment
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
    now = datetime.now(UTC)
    line = Line(
        id="1", sender="friend", sender_name="阿林", origin=Origin.OTHER, at=now, text="在吗"
    )
    return Snapshot(
        at=now,
        timezone="Asia/Shanghai",
        chat="friend",
        in_group=False,
        # The check is scored apart, so that a weak one is a warning and not a failure of the reply.
        settings=ChatSettings(check=False),
        persona=persona,
        context=(),
        window=(line,),
        recalled=Recollection(),
    )


def moment_of(exchange: Exchange, persona: Persona, examples_before: int) -> PastMoment:
    """Returns the moment just before the owner answered."""
    turn = exchange.turn
    lines = [_line(stored, in_group=turn.in_group) for stored in exchange.before]
    start = len(lines) - 1
    while start and len(lines) - start < _WINDOW_LINES and lines[start - 1].origin is Origin.OTHER:
        start -= 1
    return PastMoment(
        chat=turn.chat,
        in_group=turn.in_group,
        persona=persona,
        context=tuple(lines[:start]),
        window=tuple(lines[start:]),
        examples_before=datetime.fromtimestamp(examples_before, UTC),
    )


def without_the_owner(snapshot: Snapshot) -> Snapshot:
    """Returns the same moment for a persona that knows nothing of the owner."""
    nobody = Persona(name="bare", version=0, prompt=say(snapshot.language, "history.persona.bare"))
    untaught = {"recalled": Recollection(), "lessons": (), "style_notes": ()}
    return snapshot.model_copy(update={"persona": nobody, **untaught})


def score(tried: Sequence[Tried], earlier: Sequence[Turn]) -> StyleScore:
    """The owner's end is drawn at the same size, since any small sample seems farther off."""
    scale, chance = Scale(line for each in tried for line in each.real), random.Random(0)
    draws = (chance.sample(earlier, min(len(tried), len(earlier))) for _ in range(_DRAWS))
    own = fmean(scale.distance(texts_of(turns)) for turns in draws)
    twin = scale.distance(line for each in tried for line in each.twin)
    bare = scale.distance(line for each in tried for line in each.bare)
    closeness = (bare - twin) / (bare - own) if bare > own else None
    return StyleScore(own=own, twin=twin, bare=bare, closeness=closeness, answers=len(tried))


def blind_page(tried: Sequence[Tried], language: Language) -> str:
    rounds = [
        (each.heard, random.sample([(True, each.real), (False, each.twin)], 2)) for each in tried
    ]
    words = {key: say(language, f"history.persona.blind.{key}") for key in _PAGE_WORDS}
    return render("blind", rounds=rounds, w=words)


def _line(stored: StoredLine, *, in_group: bool) -> Line:
    _, at, sender, name, origin, _, text, _, id = stored
    return Line(
        id=id,
        sender=sender,
        sender_name=name,
        origin=Origin(origin),
        at=datetime.fromtimestamp(at, UTC),
        text=text,
        addressed=origin == Origin.OTHER and not in_group,
    )
