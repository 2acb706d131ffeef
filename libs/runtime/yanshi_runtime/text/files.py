"""Text files as people save them: in UTF-8, UTF-16 or GBK."""

import math
import re

from charset_normalizer import from_bytes

from yanshi_contracts.common.words import phrase

_CODECS = ["utf_8", "utf_16", "gb18030"]
_HARMLESS_ESCAPE = re.compile(r'\\(?:[\\"]|u[0-9a-fA-F]{4})')
_PATH = re.compile(r"(?<!\w)[A-Za-z]:[\\/]|^\.{1,2}[\\/]|^/|\\[\w-]{1,99}\.[a-z]{1,4}$", re.ASCII)


def encoding_of(data: bytes) -> str | None:
    """Returns the first codec that reads all of `data`, or None if it is not text."""
    # No threshold, and not the match that looks best: short UTF-8 can look tidier as GBK.
    matches = from_bytes(data, cp_isolation=_CODECS, threshold=math.inf, preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=_CODECS.index, default=None)


def decoded(data: bytes) -> str:
    """Returns the text with no BOM and plain line ends. Raises `UnicodeError` if it is not text."""
    if (encoding := encoding_of(data)) is None:
        raise UnicodeError(phrase("runtime.text.not_text", file="It"))
    return data.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def loses_backslashes(quoted: str, *, is_path: bool = False) -> bool:
    """Whether what stands between double quotes is a path whose backslashes would be escapes."""
    rest = _HARMLESS_ESCAPE.sub(lambda escape: "/" if escape[0] == r"\\" else "字", quoted)
    return "\\" in rest and (is_path or _PATH.search(rest) is not None)
