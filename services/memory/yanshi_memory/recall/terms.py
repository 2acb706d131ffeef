"""Text as search terms: stemmed words, and Chinese characters alone and in pairs."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from itertools import filterfalse
from operator import add
from zlib import crc32

import Stemmer

from yanshi_memory.index.base import Sparse
from yanshi_runtime.text.incoming import clean, normalised

TERMS_VERSION = "terms 2"
"""Change this with the terms or vectors of any text, and each stored index is made again."""
K1 = 1.6
LENGTH_PENALTY = 0.75
USUAL_LENGTH = 16
STEM_CHARS = 6
"""Cutting stems joins what the stemmer leaves apart, such as photograph and photography."""
DIMENSIONS = 2**18
"""Bounds each shard's dictionary. A collision only adds a candidate: the text decides the rank."""

_FUNCTION_WORDS = """
    a about also am an and any are as at be been being but by can could d did do does don done
    for from had has have having he her here him his how i if in into is it its just ll m may me
    might my no not of on or our re s she should so some t than that the their them there these
    they this those to too us ve very was we were what when where which who whom whose why will
    with would you your
"""
_FUNCTION_CHARACTERS = (
    "的了吗呢吧啊呀哦嗯哈嘛么是在和与也都就还又很我你他她它们这那个有不没什怎样得地着过把被给"
    "会要能可以一说想觉真太好些来去到对让从为之"
)
_FUNCTION_PAIRS = "我们 你们 他们 她们 它们 这个 那个 什么 怎么 这么 那么 这样 那样 没有 可以 觉得"
HAN = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
"""The scripts that are written without spaces between words."""

COMMON_WORDS = frozenset(
    [*_FUNCTION_WORDS.split(), *_FUNCTION_CHARACTERS, *_FUNCTION_PAIRS.split()]
)
"""These are no terms. A function character still counts in any other pair, as in 成都 or 太太."""

_WORD = re.compile(rf"[^\W_{HAN}]+")
_RUN = re.compile(f"[{HAN}]+")
_TRADITIONAL_IN_GB2312 = frozenset("乾吒夥後徵拚捱摺於榘菸薹袷醣麴麽")
_stemmer = Stemmer.Stemmer("english", 0)


def fold(text: str) -> str:
    """One spelling for upper and lower case, full-width letters, and traditional characters."""
    folded = normalised(text).lower()
    if folded.isascii():
        return folded
    return clean(folded) if _is_simplified(folded) else _simplifier()(clean(folded))


def terms(folded: str) -> list[str]:
    found = list(filter(None, map(_stem, _WORD.findall(folded))))
    if not folded.isascii():
        for run in _RUN.findall(folded):
            found += filterfalse(COMMON_WORDS.__contains__, (*run, *map(add, run, run[1:])))
    return found


def half_count(relative_length: float) -> float:
    """How often a term must stand in a text of this length to earn half of BM25's most."""
    return K1 * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length)


def text_vector(text: str) -> Sparse:
    found = terms(fold(text))
    half = half_count(len(found) / USUAL_LENGTH)
    return {
        crc32(term.encode()) % DIMENSIONS: count / (count + half)
        for term, count in Counter(found).items()
    }


def query_vector(weights: Mapping[str, float]) -> Sparse:
    return {crc32(term.encode()) % DIMENSIONS: value for term, value in weights.items()}


def forget_words() -> None:
    """Empties the cache of stems, which holds people's words and numbers."""
    _stem.cache_clear()


def _is_simplified(text: str) -> bool:
    """Whether the text needs no converting, which spares the converter's 4 MiB."""
    han = "".join(_RUN.findall(text))
    is_gb2312 = len(han.encode("gb2312", "ignore")) == 2 * len(han)
    return is_gb2312 and _TRADITIONAL_IN_GB2312.isdisjoint(han)


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    return OpenCC("t2s").convert


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    if word in COMMON_WORDS:
        return ""
    # Order numbers, phone numbers and codes differ in their last characters.
    return str(_stemmer.stemWord(word)[:STEM_CHARS]) if word.isalpha() else word
