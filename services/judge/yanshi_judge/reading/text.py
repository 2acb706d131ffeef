"""The text of a reading. No clock or database inside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo

from yanshi_contracts.common.words import Language, Phrase, phrase, say
from yanshi_contracts.judge.owner.inbox import ItemLine
from yanshi_contracts.judge.owner.reading import Reading, ReadingQuery
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data
from yanshi_runtime.erasure.tombstones import together
from yanshi_runtime.text.incoming import cut

_LINE_CHARS = 300
_ROOM_FOR_A_NOTE = 60


@dataclass(frozen=True)
class Section:
    """A heading, and lines of one chat."""

    heading: Phrase
    chat_name: Phrase
    zone: tzinfo
    lines: Sequence[ItemLine]
    """Oldest first."""
    people: Mapping[str, datetime]
    footer: Phrase | None = None


@dataclass(frozen=True)
class Findings:
    sections: Sequence[Section] = ()
    """The most wanted first."""
    notes: Sequence[Phrase] = field(default_factory=list)


def written(found: Findings, query: ReadingQuery) -> Reading:
    """Returns as much as fits. Lines give way before whole chats do, and the text says so."""
    language, notes = query.language, [*found.notes, phrase("judge.reading.scope")]
    room = query.max_chars - _ROOM_FOR_A_NOTE - sum(len(each.say(language)) + 1 for each in notes)
    sections = list(found.sections)
    while sum(len(_text_of(each, language)) + 1 for each in sections) > room and sections:
        most = max(len(each.lines) for each in sections)
        if most > 1:
            sections = [replace(each, lines=each.lines[1 - most :]) for each in sections]
        else:
            sections.pop()
    if sections != list(found.sections):
        notes.insert(0, phrase("judge.reading.shortened"))
    parts = [*(_text_of(each, language) for each in sections), *(n.say(language) for n in notes)]
    return Reading(
        text="\n".join(parts),
        sources=tuple(dict.fromkeys(each.chat_name.say(language) for each in sections)),
        people=together(*(each.people for each in sections)),
    )


def _text_of(section: Section, language: Language) -> str:
    lines = [
        say(
            language,
            "judge.reading.line",
            at=f"{line.at.astimezone(section.zone):%Y-%m-%d %H:%M}",
            name=as_data(line.name[:MAX_NAME_CHARS])
            or say(language, f"judge.notices.speaker.{line.origin}"),
            text=as_data(cut(line.text, _LINE_CHARS)),
        )
        for line in section.lines
    ]
    footer = [section.footer.say(language)] if section.footer else []
    return "\n".join([section.heading.say(language), *lines, *footer])
