"""Why something was refused. The services say it in English, and `causes.toml` has the Chinese."""

import re
import tomllib
from functools import cache

from pydantic import ValidationError

from yanshi_console.site.words import PAGES
from yanshi_contracts.common.words import Language


def faults_in(error: ValidationError) -> str:
    faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
    return "; ".join(faults) + "."


@cache
def phrases() -> dict[str, str]:
    return tomllib.loads((PAGES / "shared" / "causes.toml").read_text(encoding="utf-8"))


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    """Longest first, since one phrase can hold another. Each takes its full stop with it."""
    ordered = sorted(phrases().items(), key=lambda pair: -len(pair[0]))
    return [(_pattern(english), chinese) for english, chinese in ordered]


def _pattern(english: str) -> re.Pattern[str]:
    # A blank at the end is one word, and one between words is whatever stands there.
    source = re.sub(r"\\\{\\\}$", lambda _: r"([^\s;]*[^\s;.])", re.escape(english))
    return re.compile(source.replace(r"\{\}", "(.{1,300}?)") + r"(?:[.;](?: |$))?")


def in_language(language: Language, cause: str) -> str:
    """A phrase that has no Chinese stays as it is."""
    if language == "zh":
        for pattern, chinese in _patterns():
            cause = pattern.sub(lambda hit, to=chinese: to.format(*hit.groups()), cause)  # type: ignore[misc]
    return cause
