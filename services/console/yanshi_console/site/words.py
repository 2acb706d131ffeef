"""The console's words. Each page's `words.toml` gives `key = ["中文", "English"]`.

A third text is the English for any `n` but 1.
"""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from yanshi_contracts.common.words import Language

PAGES = Path(__file__).parents[1] / "pages"
_SHARED = "shared"


@cache
def catalogue() -> dict[str, list[str]]:
    """A page's keys start with its folder's name. The shared ones stand alone."""
    found: dict[str, list[str]] = {}
    for file in sorted(PAGES.glob("*/words.toml")):
        prefix = "" if file.parent.name == _SHARED else f"{file.parent.name}."
        found.update(_flattened(prefix, tomllib.loads(file.read_text(encoding="utf-8"))))
    return found


def _flattened(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(f"{prefix}{key}.", value)
        else:
            yield prefix + key, value


def say(language: Language, key: str, /, *, otherwise: str | None = None, **values: object) -> str:
    """`otherwise` serves a key that is built from data, such as a newer service's state."""
    if otherwise is not None and key not in catalogue():
        return otherwise
    chinese, *english = catalogue()[key]
    text = chinese if language == "zh" else english[0 if values.get("n") == 1 else -1]
    return text.format(**values)


def preferred(accept_language: str) -> Language:
    """Browsers list their languages best first."""
    tags = (each.strip().lower()[:2] for each in accept_language.split(","))
    return "en" if next((tag for tag in tags if tag in ("zh", "en")), "en") == "en" else "zh"
