"""Favourite words, catchphrases and faces. Words are found by statistics, with no dictionary."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from yanshi_runtime.text.turn_forms import FACE

Counted = list[tuple[str, int]]

HAN = re.compile(r"[\u4e00-\u9fff]+")

_NOT_SAID = re.compile(rf"https?://\S+|(?<!\S)\S*@\S+|{FACE.pattern}")
_LATIN = re.compile(r"(?<![\w'])[a-z]{4,16}(?![\w'])", re.ASCII)
_STRETCHED = re.compile(r"(.)\1{3,}")
_LONGEST_WORD = 4
_LONGEST_LINE = 60
_LONGEST_SAYING_BYTES = 21
_PART_OF_A_LONGER = 0.7
_MIN_COHESION = 0.08
_GLUE = frozenset("的了是我你他她它们这那就也都在吗呢吧啊呀嘛啦哦个不没很还又和把被给么哈")
_PLAIN = re.compile(
    "[今明昨后][天晚年]|[早晚][上]|[上中下][午周]|周[一二三四五六日末]|刚才|现在|时候|可以|一[下起点些样直]|已经|因为|所以"
    "|但是|如果|然后|应该|知道|觉得"
)
_PLAIN_LATIN = re.compile(
    "that|this|with|have|your|what|just|from|they|been|will|about"
    "|there|when|them|then|were|would|some|into|also|like|does|than|which"
)


def words(lines: Iterable[str], count: int) -> Counted:
    said = " ".join(_NOT_SAID.sub(" ", line[:_LONGEST_LINE]) for line in lines)
    runs = Counter(HAN.findall(_PLAIN.sub(" ", said)))
    grams = _frequent_grams(runs)
    partial = {
        part
        for gram, times in grams.items()
        for part in (gram[1:], gram[:-1])
        if part and times >= _PART_OF_A_LONGER * grams[part]
    }
    found = Counter(_LATIN.findall(said.lower()))
    found.update({g: n for g, n in grams.items() if g not in partial and _is_a_word(g, grams)})
    chosen: Counted = []
    for word, times in found.most_common():
        if len(chosen) == count or times < 2:
            break
        if word.isascii():
            is_new = not _PLAIN_LATIN.fullmatch(word)
        else:
            is_new = not any(w in word or word in w for w, _ in chosen)
        if is_new:
            chosen.append((word, times))
    return chosen


def saying(line: str) -> str:
    """The line as a catchphrase, or nothing if it could not be one."""
    if len(line) > _LONGEST_LINE:
        return ""
    bare = _STRETCHED.sub(r"\1\1\1", _NOT_SAID.sub("", line)).strip().strip(" 。.!！?？~～,，…")
    fits = len(bare) >= 2 and len(bare.encode()) <= _LONGEST_SAYING_BYTES and bare.isprintable()
    is_a_number = any(map(str.isdigit, bare)) and bare not in ("666", "233", "2333")
    return bare if fits and not is_a_number else ""


def catchphrases(lines: Iterable[str], count: int, *, at_least: int = 2) -> Counted:
    sayings = Counter(filter(None, map(saying, lines)))
    return [(text, times) for text, times in sayings.most_common(count) if times >= at_least]


def faces(lines: Iterable[str], count: int) -> Counted:
    return Counter(face for line in lines for face in FACE.findall(line)).most_common(count)


def without_names(counted: Sequence[tuple[str, int]], names: Collection[str]) -> Counted:
    """Less whatever shares two characters in a row, or a Latin word, with someone's name."""
    pieces = name_pieces(names)
    return [each for each in counted if not holds_a_name(each[0], pieces)]


def name_pieces(names: Iterable[str]) -> set[str]:
    return {piece for name in names for piece in pieces(name)}


def holds_a_name(text: str, of_names: set[str]) -> bool:
    return not of_names.isdisjoint(pieces(text))


def pieces(text: str) -> set[str]:
    pairs = {run[n : n + 2] for run in HAN.findall(text) for n in range(max(1, len(run) - 1))}
    return pairs | set(re.findall("[a-z]{3,}", text.lower()))


def _frequent_grams(runs: Counter[str]) -> Counter[str]:
    """Up to one longer than a word, to tell a word from part of a set phrase."""
    grams = Counter[str]()
    floor = max(2, runs.total() // 5000)
    for size in range(1, _LONGEST_WORD + 2):
        level: dict[str, int] = {}
        for run, times in runs.items():
            for start in range(len(run) - size + 1):
                gram = run[start : start + size]
                if size == 1 or (gram[1:] in grams and gram[:-1] in grams):
                    level[gram] = level.get(gram, 0) + times
        grams.update({gram: times for gram, times in level.items() if times >= floor})
    return grams


def _is_a_word(gram: str, grams: Counter[str]) -> bool:
    if not 2 <= len(gram) <= _LONGEST_WORD or gram[0] in _GLUE or gram[-1] in _GLUE:
        return False
    splits = (min(grams[gram[:cut]], grams[gram[cut:]]) for cut in range(1, len(gram)))
    return grams[gram] >= _MIN_COHESION * max(splits) * (len(gram) - 1) ** 2
