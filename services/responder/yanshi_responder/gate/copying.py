"""Finds what a draft copies: the twin's own earlier lines, and its prompt."""

import re

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Snapshot
from yanshi_responder.replies.prompt import instructions

# In UTF-8 bytes, which weigh Chinese and English alike: 16 characters, or about ten words.
_MIN_REPEAT_BYTES = 48
_MIN_LEAK_BYTES = 54
_OWN_LINES_REMEMBERED = 20
_SENTENCE = re.compile(r"[^。！？!?\n]+[。！？!?]*")
_NOT_WORDS = re.compile(r"\[[^\[\]]{1,6}\]|https?://[!-~]+|\W|_")
_QUOTED = re.compile(r"「[^「」\n]*」|“[^“”\n]*”|\"[^\"\n]*\"")


def without_repeats(text: str, snapshot: Snapshot) -> str:
    """Takes out what the twin has just said, but for short lines, laughter and catchphrases."""
    if len(text.encode()) < _MIN_REPEAT_BYTES or snapshot.persona is None:
        return text
    own = [line.text for line in snapshot.context if line.origin in (Origin.TWIN, Origin.UNSURE)]
    said = _words("".join(own[-_OWN_LINES_REMEMBERED:]))
    persona = snapshot.persona

    def unless_repeated(found: re.Match[str]) -> str:
        words = _words(found[0])
        is_long = len(words.encode()) >= _MIN_REPEAT_BYTES and len(set(words)) > 4
        if is_long and words in said:
            sayings = "".join((persona.prompt, persona.voice, *persona.examples))
            return found[0] if words in _words(sayings) else ""
        return found[0]

    # A line made of short sentences is still a repeat when all of it comes again.
    return _SENTENCE.sub(unless_repeated, re.sub(r".+", unless_repeated, text))


def recites_the_prompt(text: str, snapshot: Snapshot) -> bool:
    """Whether the text copies the set-up. A persona's quotations are there to be said."""
    persona = snapshot.persona
    if len(text.encode()) < _MIN_LEAK_BYTES or persona is None:
        return False
    private = (persona.prompt, persona.voice, *persona.limits, snapshot.settings.extra_prompt)
    setup = _words(instructions(snapshot, "") + _QUOTED.sub("", "\n".join(private))).encode()
    words = _words(text).encode()
    starts = range(0, len(words) - _MIN_LEAK_BYTES + 1, 3)
    return any(words[start : start + _MIN_LEAK_BYTES] in setup for start in starts)


def _words(text: str) -> str:
    return _NOT_WORDS.sub("", text).lower()
