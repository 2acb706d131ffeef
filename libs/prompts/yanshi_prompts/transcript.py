"""A snapshot as a model reads it. The judge and the responder must see the same scene.

One message is one line, led by marks that no text or name can make, so nobody can pose as another
speaker, the owner or the system.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from yanshi_contracts.common.words import Language
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Line, Snapshot
from yanshi_contracts.memory.recall import Recalled, Relationship
from yanshi_prompts.wording import WORDING
from yanshi_runtime.channels import channel

MAX_NAME_CHARS = 40

_UNSAFE = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+|[「」]|<[|｜]")
_SAFE = {"「": "“", "」": "”", "<|": "<¦", "<｜": "<¦"}


def as_data(text: str) -> str:
    """On one line, without the brackets that mark a speaker, or a chat template's tokens."""
    return _UNSAFE.sub(lambda found: _SAFE.get(found[0], " ⏎ "), text)


class Transcript:
    """Names people by id: two who share a name are told apart by a number."""

    def __init__(self, timezone: str, language: Language) -> None:
        self._timezone = timezone
        self._words = WORDING[language]
        self._ours = {
            Origin.TWIN: self._words.twin,
            Origin.UNSURE: self._words.twin_unsure,
            Origin.OWNER: self._words.owner,
        }
        self.names: dict[str, str] = {}

    def name(self, sender: str, called: str = "") -> str:
        if sender not in self.names:
            plain = name = as_data((called or sender)[:MAX_NAME_CHARS])
            number = 1
            while name in self.names.values():
                number += 1
                name = f"{plain}#{number}"
            self.names[sender] = name
        return self.names[sender]

    def lines(
        self, lines: Iterable[Line], *, numbered: bool = False, declined: Collection[str] = ()
    ) -> list[str]:
        words, written, last_day = self._words, [], None
        for number, line in enumerate(lines, 1):
            day, time = self.local(line.at)
            if day != last_day:
                written.append(f"({day})")
                last_day = day
            who = self._speaker(line)
            if line.id in declined:
                who += words.declined
            elif line.addressed:
                who += words.addressed
            if quoted := line.quoted:
                name = self.names.get(quoted.sender) or as_data(quoted.sender_name[:MAX_NAME_CHARS])
                who += words.quoting.format(name=name, text=as_data(quoted.text))
            written.append(
                f"{f'#{number} ' if numbered else ''}[{time}] {who}: {as_data(line.text)}"
            )
        return written

    def recalled(self, item: Recalled) -> str:
        if item.type == "memory":
            source = self._words.memory.format(id=as_data(item.id))
        else:
            source = self._speaker(item)
        return f"[{' '.join(self.local(item.at))}] {source}: {as_data(item.text)}"

    def relationship(self, bond: Relationship) -> str:
        details = (bond.closeness, bond.calls_them, bond.calls_twin, bond.mood)
        said = zip(self._words.bond, map(str, details), strict=True)
        return f"「{self.name(bond.person)}」 " + "; ".join(
            form.format(as_data(detail)) for form, detail in said if detail
        )

    def local(self, at: datetime) -> tuple[str, str]:
        return _local(int(at.timestamp()) // 60, self._timezone)

    def _speaker(self, said: Line | Recalled) -> str:
        return self._ours.get(said.origin) or f"「{self.name(said.sender, said.sender_name)}」"


def describe_persona(snapshot: Snapshot) -> str:
    words, persona = WORDING[snapshot.language], snapshot.persona
    assert persona is not None, "only a script is said without a persona"
    parts = {
        words.aliases: [" / ".join(persona.aliases)],
        words.voice: [persona.voice],
        words.examples: [f"- {example}" for example in persona.examples],
        words.this_chat: [snapshot.settings.extra_prompt],
        words.limits: [f"- {limit}" for limit in persona.limits],
    }
    return f"{persona.prompt}\n\n{sections(parts)}".strip()


def describe_scene(snapshot: Snapshot, transcript: Transcript | None = None) -> str:
    """What changes least comes first, so that a provider's prefix cache can match."""
    words = WORDING[snapshot.language]
    transcript = transcript or Transcript(snapshot.timezone, snapshot.language)
    context = transcript.lines(snapshot.context, declined=snapshot.declined)
    window = transcript.lines(snapshot.window, numbered=True)
    found = snapshot.recalled
    recalled = [transcript.recalled(item) for item in sorted(found.items, key=lambda item: item.at)]
    weekday = words.weekdays[snapshot.at.astimezone(ZoneInfo(snapshot.timezone)).weekday()]
    omitted = words.omitted.format(count=snapshot.omitted) if snapshot.omitted else ""
    place = words.group if snapshot.in_group else words.private
    return sections(
        {
            words.place: [place.format(app=channel(snapshot.endpoint).app.name)],
            words.summary: [as_data(snapshot.summary)],
            words.context: [words.cut if snapshot.is_cut else "", *context],
            words.relationships: [transcript.relationship(each) for each in found.relationships],
            words.recalled: [*recalled, words.partial if found.partial else ""],
            words.now: [" ".join((*transcript.local(snapshot.at), weekday))],
            words.omitted_summary: [as_data(snapshot.omitted_summary)],
            words.window: [omitted, *window],
            words.task: [as_data(snapshot.task.instruction) if snapshot.task else ""],
        }
    )


def sections(bodies: Mapping[str, Sequence[str]]) -> str:
    """Empty lines and empty sections are left out."""
    return "\n\n".join(
        "\n".join([f"## {name}", *filter(None, body)]) for name, body in bodies.items() if any(body)
    )


def without_history(snapshot: Snapshot) -> Snapshot:
    """For a second try: whatever tripped a provider's filter or limit is most likely in there."""
    found = snapshot.recalled
    if not (snapshot.context or snapshot.summary or found.items or found.examples):
        return snapshot
    forgotten = found.model_copy(update={"items": (), "examples": (), "partial": True})
    bare = {"context": (), "summary": "", "is_cut": True, "recalled": forgotten}
    return snapshot.model_copy(update=bare)


@lru_cache(maxsize=512)
def _local(minute: int, timezone: str) -> tuple[str, str]:
    at = datetime.fromtimestamp(minute * 60, ZoneInfo(timezone))
    return f"{at:%Y-%m-%d}", f"{at:%H:%M}"
