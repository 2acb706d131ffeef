"""Habits, as code can measure them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from yanshi_contracts.judge.habits import MAX_CHATS, Habit, Habits
from yanshi_history import phrases
from yanshi_history.persona.corpus import Turn
from yanshi_history.persona.privacy import looks_private

MIN_LINES = 30
"""Fewer, in one chat or kind of chat, say more about chance than about habit."""

_PARTICLE = re.compile(r"[啊呀吧呢嘛啦哦噢哈嘞咯呗哟喔捏滴耶诶哒](?![\u4e00-\u9fff])")
_SPACE_AS_PAUSE = re.compile(r"[\u4e00-\u9fff] +(?=[\u4e00-\u9fff])")
_FULL_STOP = re.compile(r"(?<![.。])[.。]$")
_FLOURISH = re.compile(r"[~～]|…+|\.{3}|。{3}|[?？]{2}|[!！]{2}")
_LAUGHTER = re.compile(r"哈哈|笑死|😂|\[捂脸\]|haha|\blol\b", re.IGNORECASE)
_QUESTION = re.compile(r"[?？吗]$")
_ONE_CHATS_SAYING_BYTES = 12


@dataclass(frozen=True)
class Quirks:
    particles: list[str]
    flourishes: list[str]
    catchphrases: list[str]
    faces: list[tuple[str, str]]
    """Each with the occasion that brings it out, if one does."""
    face_share: float
    sticker_share: float
    sticker_occasion: str


def texts_of(turns: Sequence[Turn]) -> list[str]:
    return [text for turn in turns for text in turn.texts]


def measure(turns: Sequence[Turn], until: int | None) -> Habits:
    by_chat: dict[str, list[Turn]] = {}
    for turn in turns:
        by_chat.setdefault(turn.chat, []).append(turn)
    busiest = sorted(by_chat, key=lambda chat: -len(by_chat[chat]))[:MAX_CHATS]
    return Habits(
        overall=habit(turns),
        group=_if_enough([turn for turn in turns if turn.in_group]),
        private=_if_enough([turn for turn in turns if not turn.in_group]),
        chats={chat: found for chat in busiest if (found := _if_enough(by_chat[chat]))},
        measured_until=None if until is None else datetime.fromtimestamp(until, UTC),
    )


def habit(turns: Sequence[Turn]) -> Habit:
    texts = [text.strip() for text in texts_of(turns)]
    lengths, joined = sorted(map(len, texts)), "\n".join(texts)
    commas = joined.count("，") + joined.count(",")
    spaces = len(_SPACE_AS_PAUSE.findall(joined))
    return Habit(
        usual_chars=lengths[len(lengths) // 2],
        long_chars=lengths[len(lengths) * 9 // 10],
        bubbles=round(sum(len(turn.bubbles) for turn in turns) / len(turns), 1),
        full_stops=_share(texts, _FULL_STOP.search),
        exclamations=_share(texts, lambda text: "!" in text or "！" in text),
        spaces=round(spaces / max(1, spaces + commas), 2),
    )


def quirks(turns: Sequence[Turn], names: set[str]) -> Quirks:
    """`names` are the pieces of people's names."""
    texts = texts_of(turns)
    kinds = Counter(kind for turn in turns for kind, _ in turn.bubbles)

    def habitual(pattern: re.Pattern[str]) -> list[str]:
        counts = Counter(mark for text in texts for mark in set(pattern.findall(text)))
        return [mark for mark, n in counts.most_common(5) if n >= max(3, len(texts) // 100)]

    def has_face(face: str) -> Callable[[Turn], bool]:
        return lambda turn: any(face in text for text in turn.texts)

    faces = [face for face in habitual(phrases.FACE) if not phrases.holds_a_name(face, names)]
    return Quirks(
        particles=habitual(_PARTICLE),
        flourishes=habitual(_FLOURISH),
        catchphrases=_safe_catchphrases(turns, names),
        faces=[(face, _occasion_of(turns, has_face(face))) for face in faces],
        face_share=_share(texts, phrases.FACE.search),
        sticker_share=round(kinds["sticker"] / kinds.total(), 2),
        sticker_occasion=_occasion_of(turns, lambda t: any(k == "sticker" for k, _ in t.bubbles)),
    )


def _safe_catchphrases(turns: Sequence[Turn], names: set[str]) -> list[str]:
    """Every chat will hear them, so a line that belongs to one chat is not one."""
    chats: dict[str, set[str]] = {}
    for turn in turns:
        for text in turn.texts:
            chats.setdefault(phrases.saying(text), set()).add(turn.chat)
    is_one_chat = len({turn.chat for turn in turns}) == 1
    return [
        text
        for text, _ in phrases.catchphrases(texts_of(turns), 60, at_least=3)
        if len(chats[text]) > 1 or (is_one_chat and len(text.encode()) <= _ONE_CHATS_SAYING_BYTES)
        if not (looks_private(text) or phrases.holds_a_name(text, names))
    ][:10]


def _occasion_of(turns: Sequence[Turn], uses: Callable[[Turn], bool]) -> str:
    """The occasion on which it is used half again as often as otherwise."""
    everywhere = Counter(map(_occasion, turns))
    used = Counter(_occasion(turn) for turn in turns if uses(turn))
    rates = {occasion: n / everywhere[occasion] for occasion, n in used.items() if n >= 3}
    best = max(rates, key=lambda occasion: rates[occasion], default="")
    return best if best and rates[best] >= 1.5 * used.total() / len(turns) else ""


def _occasion(turn: Turn) -> str:
    if turn.cue is None:
        return "opening"
    kind, text = turn.cue
    if kind in ("image", "sticker", "video"):
        return "picture"
    return "joke" if _LAUGHTER.search(text) else "question" if _QUESTION.search(text) else ""


def _if_enough(turns: Sequence[Turn]) -> Habit | None:
    return habit(turns) if len(texts_of(turns)) >= MIN_LINES else None


def _share(texts: Sequence[str], holds: Callable[[str], object]) -> float:
    return round(sum(bool(holds(text)) for text in texts) / len(texts), 2)
