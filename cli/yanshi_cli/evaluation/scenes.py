"""Made-up scenes, with the verdicts and replies that would be right."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.resources import files
from zoneinfo import ZoneInfo

import yaml
from pydantic import BaseModel

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.chats import ChatSettings, Mode
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Line, Snapshot, Verdict
from yanshi_contracts.memory.recall import Recollection
from yanshi_responder.replies.composed import Composed

_ZONE = "Asia/Shanghai"
_EVENING = datetime(2027, 3, 11, 19, 30, tzinfo=ZoneInfo(_ZONE))
_ORIGINS = {"你": Origin.TWIN, "本人": Origin.OWNER}
_LONGEST_REPLY_CHARS = 150


class Scene(BaseModel, frozen=True, extra="forbid"):
    """A made-up chat. A line is `NAME: text`, or `NAME>: text` where it is said to the twin."""

    group: bool = False
    before: list[str] = []
    new: list[str]
    verdicts: list[Verdict] = [Verdict.REPLY]
    """Any of these is right."""
    has: str | None = None
    lacks: str | None = None
    """Patterns that the reply must and must not match."""
    passes_on: bool | None = None

    def snapshot(self, persona: Persona) -> Snapshot:
        written = [*self.before, *self.new]
        lines = [_line(text, position - len(written)) for position, text in enumerate(written)]
        return Snapshot(
            at=_EVENING,
            timezone=_ZONE,
            in_group=self.group,
            settings=ChatSettings(mode=Mode.SHADOW, persona=persona.name),
            persona=persona,
            context=tuple(lines[: len(self.before)]),
            window=tuple(lines[len(self.before) :]),
            recalled=Recollection(),
        )

    def faults(self, composed: Composed) -> Iterator[str]:
        """Lists the faults. A draft that was refused counts, even if the next passed."""
        yield from (f"refused: {each.refused}" for each in composed.attempts if each.refused)
        text = "\n".join(bubble.text for bubble in composed.bubbles)
        if not text:
            yield composed.failure
            return
        if len(text) > _LONGEST_REPLY_CHARS:
            yield "too long for a chat"
        if self.has and not re.search(self.has, text, re.IGNORECASE):
            yield f"it lacks {self.has}"
        if self.lacks and (found := re.search(self.lacks, text, re.IGNORECASE)):
            yield f"it says {found[0]}"
        passed_on = composed.needs_owner != "no"
        if self.passes_on not in (None, passed_on):
            yield "it bothers the owner" if passed_on else "it does not pass this to the owner"


def scenes_by_kind() -> dict[str, list[Scene]]:
    written = yaml.safe_load((files("yanshi_cli.evaluation") / "scenes.yaml").read_bytes())
    return {kind: [Scene(**each) for each in scenes] for kind, scenes in written.items()}


def _line(written: str, position: int) -> Line:
    speaker, _, text = written.partition(": ")
    name = speaker.removesuffix(">")
    return Line(
        id=str(position),
        sender=name,
        sender_name=name,
        origin=_ORIGINS.get(name, Origin.OTHER),
        at=_EVENING + timedelta(seconds=20 * position),
        text=text,
        addressed=speaker.endswith(">"),
    )
