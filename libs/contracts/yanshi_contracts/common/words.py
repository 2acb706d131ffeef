"""The catalogue: what Yanshi says in words of its own, in Chinese and English.

A folder's `words.toml` gives `key = ["中文", "English"]`, with `{name}` for an argument. A third
text is the English for any `n` but 1. A code is the folder's place and the key:
`judge.chats.no_persona` is `no_persona` in `yanshi_judge/chats/words.toml`.

`yanshi --help` imports this module, so it uses the standard library alone.
"""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

Language = Literal["zh", "en"]


@dataclass(frozen=True)
class Phrase:
    """A code and its arguments: words that can be stored or sent, and said in either language."""

    code: str
    arguments: dict[str, Any] = field(default_factory=dict)
    """Each is a number, a text, another phrase, or a list of those."""

    def say(self, language: Language) -> str:
        try:
            return say(language, self.code, **self.arguments)
        except KeyError:  # It was stored, or sent, by a release whose entry had other arguments.
            return self.code

    def __str__(self) -> str:
        return self.say("en")


def phrase(code: str, /, **arguments: object) -> Phrase:
    return Phrase(code, {name: _storable(value) for name, value in arguments.items()})


def verbatim(text: str) -> Phrase:
    """Wraps words that are not Yanshi's own, such as a provider's error."""
    return phrase("contracts.common.verbatim", text=text)


def say(language: Language, code: str, /, **arguments: object) -> str:
    """Returns the code's text. An unknown code, as from a newer service, stands for itself."""
    if (entry := _entry(code)) is None:
        return code
    chinese, *english = entry
    text = chinese if language == "zh" else english[0 if arguments.get("n") == 1 else -1]
    return text.format(**{name: _said(language, value) for name, value in arguments.items()})


def is_known(code: str) -> bool:
    return _entry(code) is not None


@cache
def texts_of(package: str) -> Mapping[str, list[str]]:
    """Reads every text of `yanshi_PACKAGE` by its code, without importing the package."""
    return {code: texts for place in _files(package) for code, texts in _texts_at(place).items()}


def _entry(code: str) -> list[str] | None:
    """Returns a code's texts, and reads only the files that could hold them."""
    package = code.partition(".")[0]
    place, files = code, _files(package) if package.isidentifier() else {}
    while place := place.rpartition(".")[0]:
        if place in files and code in _texts_at(place):
            return _texts_at(place)[code]
    return None


@cache
def _files(package: str) -> Mapping[str, Path]:
    """Returns each `words.toml` of the package by its place."""
    spec = find_spec(f"yanshi_{package}")
    if spec is None or spec.origin is None:
        return {}
    root = Path(spec.origin).parent
    files = sorted(root.rglob("words.toml"))
    return {".".join((package, *file.parent.relative_to(root).parts)): file for file in files}


@cache
def _texts_at(place: str) -> Mapping[str, list[str]]:
    file = _files(place.partition(".")[0])[place]
    return dict(_flattened(place, tomllib.loads(file.read_text(encoding="utf-8"))))


def _flattened(place: str, table: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(f"{place}.{key}", value)
        else:
            yield f"{place}.{key}", value


def _storable(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_storable(each) for each in value]
    if isinstance(value, Exception):
        value = getattr(value, "phrase", value)  # An error with a code keeps both languages.
    return value if isinstance(value, int | float | Phrase) else str(value)


def _said(language: Language, value: object) -> object:
    if isinstance(value, dict):  # A phrase inside a phrase, after a trip through JSON.
        value = Phrase(**value)
    if isinstance(value, list | tuple):
        return _joined(language, [str(_said(language, each)) for each in value])
    return value.say(language) if isinstance(value, Phrase) else value


def _joined(language: Language, texts: list[str]) -> str:
    """Joins sentences into a paragraph, and anything else into a list."""
    if all(text.endswith((".", "。", "?", "？")) for text in texts):
        return ("" if language == "zh" else " ").join(texts)
    return ("、" if language == "zh" else ", ").join(texts)
