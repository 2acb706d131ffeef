"""Printing what other people wrote."""

import re
from collections.abc import Sequence
from typing import TextIO
from unicodedata import east_asian_width

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def show(*lines: str, file: TextIO | None = None) -> None:
    """Prints the lines without control characters, which a terminal would obey."""
    print(_CONTROLS.sub("", "\n".join(lines)), file=file, flush=True)


def show_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        )
        show("  ".join(padded).rstrip())


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
