"""How a memory reads in a prompt or a list."""

from yanshi_contracts.common.words import Language, say
from yanshi_contracts.memory.memories import Kind, Subject
from yanshi_memory.tables import MemoryRow

LABEL_LANGUAGE: Language = "zh"
"""Labels are stored and indexed with their item, so they cannot follow a reader's language."""


def recalled_text(memory: MemoryRow, language: Language = LABEL_LANGUAGE) -> str:
    """Returns the text behind a label of its kind, since a prompt shows nothing else of it."""
    text = memory.text
    if memory.heard_from is not None:
        return say(language, "memory.memories.label.hearsay", names=memory.heard_from, text=text)
    if memory.kind == Kind.PROMISE:
        return say(language, "memory.memories.label.promise", text=text)
    if memory.kind == Kind.OPINION:
        return say(language, "memory.memories.label.opinion", text=text)
    if memory.subject == Subject.OWNER:
        return say(language, "memory.memories.label.owner", text=text)
    return text
