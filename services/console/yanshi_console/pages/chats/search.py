"""One stretch of a search, with the words marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from yanshi_console.site.names import Names
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.ingest.browsing import Found
from yanshi_contracts.ingest.messages import ListedMessage

_PAGE = 40
_CHARS_BEFORE, _CHARS_IN_ALL = 40, 200


@dataclass(frozen=True)
class Hits:
    found: Found
    excerpts: list[tuple[ListedMessage, list[str]]]
    names: Names
    enough: int = _PAGE


async def read_hits(request: PageRequest, words: Sequence[str], chat: str) -> Hits:
    asked = {"q": " ".join(words), "chat": chat, "cursor": request.query.get("cursor")}
    found = await request.api.get(request.at("search"), Found, limit=_PAGE, **asked)
    names = await request.names(each.chat for each in found.items)
    return Hits(found, [(each, excerpt(each.text, words)) for each in found.items], names)


def excerpt(text: str, words: Sequence[str]) -> list[str]:
    """Returns the text round the first hit, in pieces of which every second one is a hit."""
    longest_first = sorted(words, key=len, reverse=True)
    pattern = re.compile(f"({'|'.join(map(re.escape, longest_first))})", re.IGNORECASE)
    first = pattern.search(text)
    start = max(0, first.start() - _CHARS_BEFORE) if first else 0
    end = start + _CHARS_IN_ALL
    before = "…" if start > 0 else ""
    after = "…" if end < len(text) else ""
    return pattern.split(before + text[start:end] + after)
