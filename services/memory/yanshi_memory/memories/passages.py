"""Cuts a note into passages that each make sense alone."""

import re
import textwrap

MAX_PASSAGE_CHARS = 400
MAX_HEADING_CHARS = 80

_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_SENTENCE_END = re.compile(r"(?<=[。！？；])|(?<=[.!?] )")


def passages(note: str) -> list[str]:
    """Each starts with the Markdown headings that it stands under."""
    found: list[str] = []
    headings: dict[int, str] = {}
    body: list[str] = []

    def end_section() -> None:
        title = " / ".join(headings.values())[-MAX_HEADING_CHARS:]
        found.extend(f"{title}：{text}" if title else text for text in _packed(body))
        body.clear()

    for line in note.splitlines():
        if heading := _HEADING.fullmatch(line.strip()):
            end_section()
            level = len(heading[1])
            headings = {n: text for n, text in headings.items() if n < level} | {level: heading[2]}
        elif line.strip():
            body += _SENTENCE_END.split(line.strip() + "\n")
    end_section()
    return found or list(headings.values())


def _packed(sentences: list[str]) -> list[str]:
    packed = [""]
    for sentence in sentences:
        fits = len(sentence) <= MAX_PASSAGE_CHARS
        for piece in [sentence] if fits else textwrap.wrap(sentence, MAX_PASSAGE_CHARS):
            if len(packed[-1]) + len(piece) > MAX_PASSAGE_CHARS:
                packed.append("")
            packed[-1] += piece
    return [text.strip() for text in packed if text.strip()]
