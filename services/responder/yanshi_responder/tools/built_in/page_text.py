"""The words that a web page shows.

Not with `html.parser`, which takes quadratic time over tags that are never closed.
"""

import re
from html import unescape

# Whatever is left open runs to the end of the page, so no stretch is read twice.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(script|style|template|svg)(?=[\s>])(?![^<>]*/>).*?(?:</\1\s*>|\Z)"
    r"""|<[a-z/!?](?:="[^"]*"|='[^']*'|[^>])*+>?""",
    re.DOTALL | re.IGNORECASE,
)


def words_in(html: str) -> str:
    return " ".join(unescape(_MARKUP.sub(" ", html)).split())
