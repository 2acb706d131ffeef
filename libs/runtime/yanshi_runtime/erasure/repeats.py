"""Whether one text repeats another, which is how the twin's echo of someone's words is known."""

import re

from yanshi_runtime.text.incoming import normalised

_CHINESE_RUN = re.compile(r"[\u3400-\u9fff]+")
_WORD = re.compile(r"[^\W\u3400-\u9fff]+")
_COMMON_CHARACTERS = frozenset(
    "的了着过是不没有在我你您他她它们这那哪个些么什怎吗呢吧啊呀哦嗯哈啦嘛"
    "就也都还又很太好和跟要会能可以想说知道一下"
)
_COMMON_WORDS = frozenset(
    [
        "about",
        "after",
        "again",
        "could",
        "doing",
        "going",
        "great",
        "hello",
        "maybe",
        "other",
        "please",
        "really",
        "right",
        "should",
        "sorry",
        "still",
        "thank",
        "thanks",
        "their",
        "there",
        "these",
        "thing",
        "think",
        "those",
        "today",
        "where",
        "which",
        "would",
    ]
)
_CHARACTERS_IN_PHRASE = 3
_WORDS_IN_PHRASE = 4
_LONG_WORD = 5
_LONG_NUMBER = 3
_SHORTEST_WHOLE = 2
_LONGEST_WHOLE = 32


def phrases_of(text: str) -> set[str]:
    """Returns the short stretches of a text that two texts would seldom share by chance."""
    text = folded(text)
    chinese = {
        run[start : start + _CHARACTERS_IN_PHRASE]
        for run in _CHINESE_RUN.findall(text)
        for start in range(len(run) - _CHARACTERS_IN_PHRASE + 1)
    }
    words = _WORD.findall(text)
    in_a_row = {
        " ".join(words[start : start + _WORDS_IN_PHRASE])
        for start in range(len(words) - _WORDS_IN_PHRASE + 1)
    }
    return {*filter(_says_something, chinese), *filter(_stands_out, words), *in_a_row}


def repeats(text: str, original: str) -> bool:
    shares_a_phrase = not phrases_of(text).isdisjoint(phrases_of(original))
    return shares_a_phrase or holds_whole(folded(text), original)


def holds_whole(folded_text: str, words: str) -> bool:
    """Whether a text holds a name, or a message that may be too short for a phrase."""
    words = folded(words).strip() if len(words) <= _LONGEST_WHOLE else ""
    if len(words) < _SHORTEST_WHOLE or words not in folded_text:
        return False
    if not words.isascii():
        return not _COMMON_CHARACTERS.issuperset(words)
    # `Al` is not in `also`. Chinese has no such borders.
    before, _, after = folded_text.partition(words)
    return not any(each.isascii() and each.isalnum() for each in before[-1:] + after[:1])


def folded(text: str) -> str:
    return normalised(text).casefold()


def _says_something(phrase: str) -> bool:
    return sum(character in _COMMON_CHARACTERS for character in phrase) <= 1


def _stands_out(word: str) -> bool:
    if word.isalpha():
        return len(word) >= _LONG_WORD and word not in _COMMON_WORDS
    return len(word) >= _LONG_NUMBER
