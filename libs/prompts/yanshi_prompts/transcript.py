"""A snapshot as a model reads it. The judge and the responder must see the same scene.

One message is one line, led by marks that no text or name can make, so nobody can pose as another
speaker, the owner or the system.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from yanshi_contracts.common.words import Language, say
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.owner.about import Relation
from yanshi_contracts.judge.turns import Line, Snapshot
from yanshi_contracts.memory.recall import Recalled, Relationship
from yanshi_runtime.channels import channel

MAX_NAME_CHARS = 40

_BOND = ("relation", "closeness", "calls_them", "calls_twin", "mood")
_UNSAFE = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+|[「」]|<[|｜]")
_SAFE = {"「": "“", "」": "”", "<|": "<¦", "<｜": "<¦"}


def as_data(text: str) -> str:
    """Returns the text on one line, without a speaker's brackets or a chat template's tokens."""
    return _UNSAFE.sub(lambda found: _SAFE.get(found[0], " ⏎ "), text)


class Transcript:
    """Names people by id: two who share a name are told apart by a number."""

    def __init__(self, timezone: str, language: Language) -> None:
        self._timezone = timezone
        self._language = language
        self._ours = {
            Origin.TWIN: say(language, "prompts.twin"),
            Origin.UNSURE: say(language, "prompts.twin_unsure"),
            Origin.OWNER: say(language, "prompts.owner"),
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
        language, written, last_day = self._language, [], None
        for number, line in enumerate(lines, 1):
            day, time = self.local(line.at)
            if day != last_day:
                written.append(f"({day})")
                last_day = day
            who = self._speaker(line)
            if line.id in declined:
                who += say(language, "prompts.declined")
            elif line.addressed:
                who += say(language, "prompts.addressed")
            if quoted := line.quoted:
                name = self.names.get(quoted.sender) or as_data(quoted.sender_name[:MAX_NAME_CHARS])
                who += say(language, "prompts.quoting", name=name, text=as_data(quoted.text))
            written.append(
                f"{f'#{number} ' if numbered else ''}[{time}] {who}: {as_data(line.text)}"
            )
        return written

    def recalled(self, item: Recalled) -> str:
        if item.type == "memory":
            code = "prompts.owners_memory" if item.origin is Origin.OWNER else "prompts.memory"
            source = say(self._language, code, id=as_data(item.id))
        else:
            source = self._speaker(item)
        return f"[{' '.join(self.local(item.at))}] {source}: {as_data(item.text)}"

    def relationships(self, learnt: Iterable[Relationship], told: Iterable[Relation]) -> list[str]:
        """Returns a line for each person. What the owner confirmed outranks what was learnt."""
        known: dict[str, dict[str, object]] = {}
        sources: list[Relationship | Relation] = [*learnt, *told]
        for each in sources:
            given = {name: value for name, value in vars(each).items() if value not in ("", None)}
            known.setdefault(each.person, {}).update(given)
        return [
            f"「{self.name(person)}」 "
            + "; ".join(
                say(self._language, f"prompts.bond.{name}", value=as_data(str(details[name])))
                for name in _BOND
                if name in details
            )
            for person, details in known.items()
        ]

    def local(self, at: datetime) -> tuple[str, str]:
        return _local(int(at.timestamp()) // 60, self._timezone)

    def _speaker(self, said: Line | Recalled) -> str:
        return self._ours.get(said.origin) or f"「{self.name(said.sender, said.sender_name)}」"


def describe_persona(snapshot: Snapshot) -> str:
    language, persona = snapshot.language, snapshot.persona
    assert persona is not None, "only a script is said without a persona"
    habits = persona.habits
    sayings = habits.sayings_in(snapshot.chat, snapshot.settings.circle) if habits else []
    parts = {
        say(language, "prompts.aliases"): [" / ".join(persona.aliases)],
        say(language, "prompts.voice"): [persona.voice],
        say(language, "prompts.examples"): [f"- {example}" for example in persona.examples],
        say(language, "prompts.about_owner"): told_lines(snapshot),
        say(language, "prompts.sayings"): [" / ".join(map(as_data, sayings))],
        say(language, "prompts.style_notes"): [f"- {as_data(n)}" for n in snapshot.style_notes],
        say(language, "prompts.this_chat"): [snapshot.settings.extra_prompt],
        say(language, "prompts.reaching_owner"): _reaching_owner(snapshot),
        say(language, "prompts.limits"): [f"- {limit}" for limit in persona.limits],
    }
    return f"{persona.prompt}\n\n{sections(parts)}".strip()


def _reaching_owner(snapshot: Snapshot) -> list[str]:
    """Returns what the twin must know, so as not to claim an errand that it cannot run."""
    if snapshot.in_owner_chat:
        return [say(snapshot.language, "prompts.in_owner_chat")]
    return [say(snapshot.language, "prompts.owner_away")] if snapshot.owner_away else []


def told_lines(snapshot: Snapshot) -> list[str]:
    """Returns what the owner has told this audience, a statement on each line."""
    lines = []
    for told in snapshot.about:
        text = as_data(told.text)
        if told.until is not None:
            last_minute = int(told.until.timestamp() - 1) // 60
            day, _ = _local(last_minute, snapshot.timezone)
            text = say(snapshot.language, "prompts.until", text=text, day=day)
        lines.append(f"- {text}")
    return lines


def weekday_name(language: Language, day: date) -> str:
    return say(language, f"prompts.weekday.{day.weekday()}")


def describe_scene(snapshot: Snapshot, transcript: Transcript | None = None) -> str:
    """Returns the chat and its moment. What changes least is first, for a prefix cache."""
    language = snapshot.language
    transcript = transcript or Transcript(snapshot.timezone, snapshot.language)
    context = transcript.lines(snapshot.context, declined=snapshot.declined)
    window = transcript.lines(snapshot.window, numbered=True)
    found = snapshot.recalled
    recalled = [transcript.recalled(item) for item in sorted(found.items, key=lambda item: item.at)]
    weekday = weekday_name(language, snapshot.at.astimezone(ZoneInfo(snapshot.timezone)))
    omitted = say(language, "prompts.omitted", count=snapshot.omitted) if snapshot.omitted else ""
    return sections(
        {
            say(language, "prompts.place"): [_describe_place(snapshot)],
            say(language, "prompts.summary"): [as_data(snapshot.summary)],
            say(language, "prompts.context"): [
                say(language, "prompts.cut") if snapshot.is_cut else "",
                *context,
            ],
            say(language, "prompts.relationships"): transcript.relationships(
                found.relationships, snapshot.relations
            ),
            say(language, "prompts.recalled"): [
                *recalled,
                say(language, "prompts.partial") if found.partial else "",
            ],
            say(language, "prompts.now"): [" ".join((*transcript.local(snapshot.at), weekday))],
            say(language, "prompts.omitted_summary"): [as_data(snapshot.omitted_summary)],
            say(language, "prompts.window"): [omitted, *window],
            say(language, "prompts.task"): [
                as_data(snapshot.task.instruction) if snapshot.task else ""
            ],
        }
    )


def _describe_place(snapshot: Snapshot) -> str:
    language, app = snapshot.language, channel(snapshot.endpoint).app.name
    if not snapshot.in_group:
        return say(language, "prompts.private", app=app)
    if not snapshot.chat_name:
        return say(language, "prompts.group", app=app)
    name = as_data(snapshot.chat_name[:MAX_NAME_CHARS])
    return say(language, "prompts.named_group", app=app, name=name)


def sections(bodies: Mapping[str, Sequence[str]]) -> str:
    """Returns each body under its heading, less empty lines and empty sections."""
    return "\n\n".join(
        "\n".join([f"## {name}", *filter(None, body)]) for name, body in bodies.items() if any(body)
    )


def without_history(snapshot: Snapshot) -> Snapshot:
    """Returns the snapshot less its earlier talk, which most likely tripped a filter or limit."""
    found = snapshot.recalled
    remembered = found.items or found.examples or found.usual_examples or snapshot.lessons
    if not (snapshot.context or snapshot.summary or remembered):
        return snapshot
    forgotten = found.model_copy(
        update={"items": (), "examples": (), "usual_examples": (), "partial": True}
    )
    bare = {"context": (), "summary": "", "is_cut": True, "recalled": forgotten, "lessons": ()}
    return snapshot.model_copy(update=bare)


@lru_cache(maxsize=512)
def _local(minute: int, timezone: str) -> tuple[str, str]:
    at = datetime.fromtimestamp(minute * 60, ZoneInfo(timezone))
    return f"{at:%Y-%m-%d}", f"{at:%H:%M}"
