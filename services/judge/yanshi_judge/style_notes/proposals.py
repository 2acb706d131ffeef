"""What the two models are asked about a chat's lessons, and how their answers are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from yanshi_contracts.common.words import Language, say
from yanshi_contracts.judge.likeness.lessons import Lesson, LessonKind
from yanshi_prompts.lessons import as_bubbles, lesson_lines
from yanshi_prompts.transcript import as_data, sections
from yanshi_runtime.models.endpoint import Messages
from yanshi_runtime.models.json_in_text import object_with
from yanshi_runtime.text.incoming import clean, cut

MAX_NOTES = 8
HELD_OUT = 3
LEAST_EVIDENCE = 3

_MAX_NOTE_CHARS = 120
_MAX_ANSWER_CHARS = 5000
_EVIDENCE_SHOWN = 3
_SHOWN_CHARS = 40


@dataclass(frozen=True)
class Material:
    """All that the models see of one chat."""

    language: Language
    lessons: Sequence[Lesson]
    lines: Sequence[str]
    """The owner's latest, in which new slang shows."""
    notes: Sequence[str]
    declined: Sequence[str]

    @property
    def evidence(self) -> list[str]:
        """The lessons and the lines, in the order of their numbers."""
        return [*lesson_lines(self.language, self.lessons), *map(as_bubbles, self.lines)]


@dataclass(frozen=True)
class Proposal:
    text: str
    replaces: int | None
    """A place in the material's `notes`."""
    evidence: tuple[int, ...]
    """Places in the material's `evidence`."""

    def applied_to(self, notes: Sequence[str]) -> tuple[str, ...]:
        return (*(note for place, note in enumerate(notes) if place != self.replaces), self.text)


@dataclass(frozen=True)
class Replay:
    """A lesson that the proposal was not made from, drafted without it and with it."""

    lesson: Lesson
    old: str
    new: str


def split_lessons(newest_first: Sequence[Lesson]) -> tuple[list[Lesson], list[Lesson]]:
    """Returns the lessons to study, and those kept for the replay. Mere picks are in neither."""
    corrections = [
        each for each in newest_first if each.kind not in (LessonKind.LIKE, LessonKind.CHOSEN)
    ]
    held_out = [each for each in corrections if each.is_in_owners_words][::2][:HELD_OUT]
    return [each for each in corrections if each not in held_out], held_out


def proposal_prompt(material: Material) -> Messages:
    task = say(material.language, "judge.style_notes.prompt.propose", most=MAX_NOTES)
    return [{"role": "system", "content": task}, {"role": "user", "content": _described(material)}]


def read_proposal(answer: str, material: Material) -> Proposal | None:
    """Returns the proposal in an answer, or None if it has none that is new and has evidence."""
    given = object_with("note", answer[:_MAX_ANSWER_CHARS])
    note, cited = given.get("note"), given.get("evidence")
    text = " ".join(clean(note).split()) if isinstance(note, str) else ""
    places = (_place(each, material.evidence) for each in cited) if isinstance(cited, list) else ()
    evidence = tuple(dict.fromkeys(place for place in places if place is not None))
    replaces = _place(given.get("replaces"), material.notes)
    is_new = text not in (*material.notes, *material.declined)
    has_room = replaces is not None or len(material.notes) < MAX_NOTES
    if 0 < len(text) <= _MAX_NOTE_CHARS and is_new and has_room and len(evidence) >= LEAST_EVIDENCE:
        return Proposal(text, replaces, evidence)
    return None


def review_prompt(material: Material, proposal: Proposal) -> Messages:
    words = partial(say, material.language)
    cited = ", ".join(str(place + 1) for place in proposal.evidence)
    change = {words("judge.style_notes.prompt.change", cited=cited): _diff(material, proposal)}
    return [
        {"role": "system", "content": words("judge.style_notes.prompt.review")},
        {"role": "user", "content": f"{_described(material)}\n\n{sections(change)}"},
    ]


def is_upheld(answer: str) -> bool:
    """Whether the review says yes. One that makes no sense says no."""
    return object_with("sound", answer[:_MAX_ANSWER_CHARS]).get("sound") in (True, "true")


def item_detail(material: Material, proposal: Proposal, replays: Sequence[Replay]) -> str:
    """Returns what the owner is shown: the diff, its evidence, and the replay."""
    words = partial(say, material.language)
    shown = [_evidence_for_owner(material, place) for place in proposal.evidence[:_EVIDENCE_SHOWN]]
    replayed = [
        words(
            "judge.style_notes.item.replay",
            heard=_brief(each.lesson.heard),
            old=_brief(each.old),
            new=_brief(each.new),
            answer=_brief(each.lesson.answer or ""),
        )
        for each in replays
    ]
    return "\n".join(
        [
            *_diff(material, proposal),
            words("judge.style_notes.item.evidence", n=len(proposal.evidence)),
            *shown,
            words("judge.style_notes.item.replays", n=len(replays)),
            *replayed,
        ]
    )


def _described(material: Material) -> str:
    words = partial(say, material.language)
    evidence, lessons = _numbered(material.evidence), len(material.lessons)
    return sections(
        {
            words("judge.style_notes.prompt.lessons"): evidence[:lessons],
            words("judge.style_notes.prompt.lines"): evidence[lessons:],
            words("judge.style_notes.prompt.notes"): _numbered(list(map(as_data, material.notes))),
            words("judge.style_notes.prompt.declined"): list(map(as_data, material.declined)),
        }
    )


def _numbered(lines: Sequence[str]) -> list[str]:
    return [f"{number}. {line}" for number, line in enumerate(lines, 1)]


def _place(number: object, among: Sequence[str]) -> int | None:
    return {str(place + 1): place for place in range(len(among))}.get(str(number).strip())


def _diff(material: Material, proposal: Proposal) -> list[str]:
    removed = [] if proposal.replaces is None else [material.notes[proposal.replaces]]
    return [*(f"- {as_data(note)}" for note in removed), f"+ {as_data(proposal.text)}"]


def _evidence_for_owner(material: Material, place: int) -> str:
    words = partial(say, material.language)
    if place >= len(material.lessons):
        line = material.lines[place - len(material.lessons)]
        return words("judge.style_notes.item.said", answer=_brief(line))
    lesson = material.lessons[place]
    if lesson.answer is None:
        return words("judge.style_notes.item.refused", draft=_brief(lesson.draft or ""))
    if lesson.draft is None:
        return words("judge.style_notes.item.said", answer=_brief(lesson.answer))
    return words(
        "judge.style_notes.item.corrected", draft=_brief(lesson.draft), answer=_brief(lesson.answer)
    )


def _brief(text: str) -> str:
    return as_bubbles(cut(text, _SHOWN_CHARS))
