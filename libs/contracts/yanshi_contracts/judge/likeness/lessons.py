"""Lessons: what was heard, what the twin drafted, and what the owner did instead."""

from enum import StrEnum

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract


class LessonKind(StrEnum):
    EDITED = "edited"
    DISCARDED = "discarded"
    ANSWERED = "answered"
    """The owner answered in the chat itself, where the twin had a draft."""
    BROKE_SILENCE = "broke_silence"
    UNLIKE = "unlike"
    """The owner said 不像 of a reply."""
    LIKE = "like"
    """The owner said 像 of a reply."""
    CHOSEN = "chosen"
    """The owner preferred another of the twin's drafts."""


class Lesson(Contract):
    id: str
    chat: str
    """Its whole audience."""
    kind: LessonKind
    heard: str
    """A line for each message, as in `draft` and `answer`."""
    draft: str | None
    """Null if the twin was silent."""
    answer: str | None
    """Null if the owner turned the draft down, and gave no better words."""
    at: AwareDatetime
    people: tuple[str, ...] = ()
    """Whose words it holds."""

    @property
    def is_in_owners_words(self) -> bool:
        """Whether the owner wrote the answer, and did not merely pick one of the twin's."""
        return self.answer is not None and self.kind not in (LessonKind.LIKE, LessonKind.CHOSEN)


class StyleNote(Contract):
    """A rule of manner for one chat, which a model drew from its lessons and the owner accepted."""

    id: str
    chat: str
    text: str
    at: AwareDatetime
