"""Measures the form of what someone typed, whatever it says."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from yanshi_contracts.judge.likeness.habits import MAX_BUBBLES, TurnForm

FACE = re.compile(
    r"\[(?:[\u4e00-\u9fff]{1,4}|[A-Z][A-Za-z]{1,11}|666)\]|[\U0001f1e6-\U0001f1ff]{2}"
    r"|(?:[\u2600-\u27bf\U0001f300-\U0001faff][\ufe0f\U0001f3fb-\U0001f3ff]?(?:\u200d(?=.))?)"
    r"(?:(?<=\u200d)[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?\u200d?)*"
)
LAUGHTER = re.compile(
    r"[哈嘿嘻]{2,40}|笑死我?了?|\b(?:a?(?:ha){2,20}h?|h{3,20}|(?:he){2,20}|lo{1,9}l|lmf?ao{1,9})\b",
    re.IGNORECASE,
)

_SENTENCE_END = re.compile(r"(?<=[.!?。！？])(?= ?\w)")
_ASKING = re.compile(
    r"[?？吗]|(?<![没不])(?:[哪谁啥咋]|什么|怎[么样])|干嘛|多[少久]|几[点个号天岁楼]|([是有要去在能行对])[不没]\1|[没呢]$"
    r"|^(?:wh(?:ats?|ere|o|y|ich)|hows?|(?:do|did|are|have|can|will|would) (?:you|u))\b",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_A_WORD = re.compile(r"\W")
_MAX_CATCHPHRASE_BYTES = 21
_MIN_CATCHPHRASE_USES = 3


def form_of(bubbles: Sequence[str], catchphrases: Collection[str] = ()) -> TurnForm:
    """Returns the form of a turn. Bubbles beyond what a reply may have count as not typed."""
    bubbles = bubbles[:MAX_BUBBLES]
    text, last = "\n".join(bubbles), _undecorated(bubbles[-1])
    return TurnForm(
        lengths=tuple(map(len, bubbles)),
        ends_in_question=asks_something(_SENTENCE_END.split(last)[-1].strip()),
        has_question_mark="?" in text or "？" in text,
        has_emoji=FACE.search(text) is not None,
        has_laughter=LAUGHTER.search(text) is not None,
        has_catchphrase=any(_bare_words(bubble) in catchphrases for bubble in bubbles),
        has_comma="," in text or "，" in text,
        has_exclamation="!" in text or "！" in text,
        ends_in_full_stop=last.endswith((".", "。")) and not last.endswith(("..", "。。")),
    )


def catchphrases_in(bubbles: Iterable[str]) -> set[str]:
    """Returns the short bubbles that come again and again, as `form_of` takes them."""
    return {
        words
        for words, uses in Counter(map(_bare_words, bubbles)).items()
        if uses >= _MIN_CATCHPHRASE_USES and 0 < len(words.encode()) <= _MAX_CATCHPHRASE_BYTES
    }


def asks_something(text: str) -> bool:
    """Whether a text looks like a question, with or without a question mark."""
    return _ASKING.search(text) is not None


def _undecorated(bubble: str) -> str:
    return LAUGHTER.sub("", FACE.sub("", bubble)).strip()


def _bare_words(bubble: str) -> str:
    return _NOT_A_WORD.sub("", _undecorated(bubble)).lower()
