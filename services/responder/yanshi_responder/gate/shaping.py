"""Holds a reply to the form that was drawn for it, as far as that changes no meaning.

It moves the breaks between bubbles, and takes out decoration. It adds nothing, and never drops a
question: only the model can tell whether one is needed.
"""

import re

from yanshi_contracts.judge.likeness.habits import TurnForm
from yanshi_responder.gate.punctuation import with_longest_split, without_marks_unlike
from yanshi_responder.replies.bubbles import without_marks
from yanshi_runtime.text.turn_forms import FACE, LAUGHTER

_SHORT_LINE_CHARS = 40
_FAR_LONGER = 3
_MIN_LETTERS_BEFORE_A_FACE = 5
"""In a shorter line, such as 送你一朵🌹, the face may be one of the words."""
_MEANT_FACES = (
    *("[旺柴]", "[狗头]", "[Doge]", "[微笑]", "[白眼]", "🐶", "🙃", "😏", "🙂", "🙄"),
    *("[强]", "[弱]", "[OK]", "[NO]", "👍", "👎", "👌", "🆗", "🙅", "🚫", "✅", "✔", "❌", "✖"),
)
"""These say that the words are not meant, or are themselves the yes or the no."""
_OPENING_LAUGHTER = re.compile(rf"^(?:{LAUGHTER.pattern})(?:[ ,，!！.。]+|$)", re.IGNORECASE)
_LIST_OR_CODE = re.compile(r"^\d+[.、)]|^[-•·] |[{}=;]|://", re.MULTILINE)


def is_one_short_line(text: str) -> bool:
    return len(text) <= _SHORT_LINE_CHARS and len(text.splitlines()) == 1


def held_to_form(text: str, form: TurnForm) -> str:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    # A reply that needs far more room is answering something, and keeps the model's own layout.
    is_far_longer = len(text) > _FAR_LONGER * sum(form.lengths) + _SHORT_LINE_CHARS
    if is_far_longer or _LIST_OR_CODE.search(text):
        return text
    if not form.has_emoji:
        lines = [_without_closing_faces(line) for line in lines]
    if not form.has_laughter:
        lines = _without_opening_laughter(lines)
    while len(lines) < form.bubbles and (split := with_longest_split(lines, longer_than=0)):
        lines = split
    while len(lines) > form.bubbles and (joined := _with_shortest_joined(lines, form)):
        lines = joined
    return "\n".join(without_marks_unlike(line, form) for line in lines)


def _without_closing_faces(line: str) -> str:
    """A face that stands alone, or in the middle of a sentence, says something itself."""
    if _has_marks(line):
        return line
    words = line
    for face in reversed(list(FACE.finditer(line))):
        if face.end() == len(words) and not face[0].startswith(_MEANT_FACES):
            words = words[: face.start()].rstrip()
    return words if sum(map(str.isalpha, words)) >= _MIN_LETTERS_BEFORE_A_FACE else line


def _without_opening_laughter(lines: list[str]) -> list[str]:
    first = _OPENING_LAUGHTER.sub("", lines[0])
    if lines[0][0].isupper():
        first = first[:1].upper() + first[1:]
    rest = [first, *lines[1:]] if first else lines[1:]
    return rest if any(map(without_marks, rest)) else lines


def _with_shortest_joined(lines: list[str], form: TurnForm) -> list[str] | None:
    places = [
        place
        for place in range(1, len(lines))
        if without_marks(lines[place - 1]) and not _has_marks(lines[place])
    ]
    if not places:
        return None
    place = min(places, key=lambda place: len(lines[place - 1]) + len(lines[place]))
    first, second = lines[place - 1], lines[place]
    joined = first + _pause_after(first, form) + second
    return [*lines[: place - 1], joined, *lines[place + 1 :]]


def _pause_after(line: str, form: TurnForm) -> str:
    last = line[-1]
    if not last.isalnum():
        return "" if last in "，。！？" else " "
    if last.isascii():
        return ", " if form.has_comma else ". "
    return "，" if form.has_comma else " "


def _has_marks(line: str) -> bool:
    return without_marks(line) != line
