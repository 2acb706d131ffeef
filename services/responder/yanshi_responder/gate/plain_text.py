"""Takes Markdown off a reply.

Not with a CommonMark parser, which reads `3*4*5` as emphasis and leaves `**注意：**别忘` as it is.
"""

import re

_ANY_MARK = re.compile(r"[*`#>|_~]|\]\(|^ *[-+]", re.MULTILINE)
_LINK = re.compile(r"https?://[!-)+-_a-~]+")
_NAMED_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\((https?://[^\s()]+)\)")
_STAND_IN = "\x00"
_STEPS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^ *(?:```[\w+#-]*|([-*_])(?: ?\1){2,}|\|[ :|]*-[ :|-]*\|) *$", ""),
        (r"^ *(?:(?:#{1,6}|>) +)+", ""),
        (r"^ *[-*+] +(?![\d.]+ *[-+*/=×÷])", ""),
        (r"^ *\|(.+)\| *$", lambda row: " ".join(cell.strip() for cell in row[1].split("|"))),
        (r"(?<![0-9A-Za-z)*])\*{2,3}(?![\s*])((?:(?!\*\*).)+)(?<![\s*])\*{2,3}", r"\1"),
        (r"(?<![0-9A-Za-z)(（*])\*(?=[^\W\d_])([^*\n]*[^\s*])\*(?![0-9A-Za-z*])", r"\1"),
        (r"(?<![0-9A-Za-z_])__([^\x00-\x7f][^_\n]*)__", r"\1"),
        (r"(?<!\S)~~([^\s~][^~\n]*)~~", r"\1"),
        (r"`{1,3}([\w\x00$./<-][^`\n]*)`{1,3}", r"\1"),
    )
]


def without_markdown(text: str) -> str:
    if not _ANY_MARK.search(text):
        return text
    text = _NAMED_LINK.sub(lambda link: f"{link[1]} {link[2]} ".lstrip(), text)
    # Links step out of the way, since they are full of the same marks.
    links = iter(_LINK.findall(text))
    text = _LINK.sub(_STAND_IN, text)
    for pattern, replacement in _STEPS:
        text = pattern.sub(replacement, text)
    return re.sub(_STAND_IN, lambda _: next(links, ""), text)
