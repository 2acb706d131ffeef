"""The short keys by which pages name the catalogue's words, and the choice of a language."""

from pathlib import Path

from yanshi_contracts.common import words
from yanshi_contracts.common.words import Language

PAGES = Path(__file__).parents[1] / "pages"


def code_of(key: str) -> str | None:
    """Returns the catalogue's code for a key. Shared keys leave out their folder."""
    codes = (f"console.pages.{key}", f"console.pages.shared.{key}", f"console.gateway.{key}")
    return next(filter(words.is_known, codes), None)


def keys_under(table: str) -> list[str]:
    """Returns the keys in a table of a `words.toml`, such as `shared.guard`."""
    prefix = f"console.pages.{table}."
    codes = words.texts_of("console")
    return [code.removeprefix(prefix) for code in codes if code.startswith(prefix)]


def say(language: Language, key: str, /, *, otherwise: str | None = None, **values: object) -> str:
    """Returns a key's words. `otherwise` serves a key that is built from data, such as a state."""
    if code := code_of(key):
        return words.say(language, code, **values)
    if otherwise is None:
        raise KeyError(key)
    return otherwise


def preferred(accept_language: str) -> Language:
    """Returns the first of the browser's languages that the console speaks, or else English."""
    tags = (each.strip().lower()[:2] for each in accept_language.split(","))
    first = next((tag for tag in tags if tag in ("zh", "en")), None)
    return "zh" if first == "zh" else "en"
