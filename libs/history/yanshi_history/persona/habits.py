"""Habits, as code can measure them."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from yanshi_contracts.judge.likeness.habits import MAX_CHATS, Habit, Habits
from yanshi_history import phrases
from yanshi_history.persona.corpus import Turn
from yanshi_runtime.text.turn_forms import FACE

MIN_LINES = 30
"""Fewer, in one chat or kind of chat, say more about chance than about habit."""

_PARTICLE = re.compile(r"[啊呀吧呢嘛啦哦噢哈嘞咯呗哟喔捏滴耶诶哒](?![\u4e00-\u9fff])")
_SPACE_AS_PAUSE = re.compile(r"[\u4e00-\u9fff] +(?=[\u4e00-\u9fff])")
_FULL_STOP = re.compile(r"(?<![.。])[.。]$")
_FLOURISH = re.compile(r"[~～]|…+|\.{3}|。{3}|[?？]{2}|[!！]{2}")
_LAUGHTER = re.compile(r"哈哈|笑死|😂|\[捂脸\]|haha|\blol\b", re.IGNORECASE)
_QUESTION = re.compile(r"[?？吗]$")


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


def measure(turns: Sequence[Turn], until: int | None, circles: Mapping[str, str]) -> Habits:
    """`circles` gives the circle of each chat that is in one."""
    return Habits(
        overall=habit(turns),
        group=_if_enough([turn for turn in turns if turn.in_group]),
        private=_if_enough([turn for turn in turns if not turn.in_group]),
        chats=_of_busiest(turns, lambda turn: turn.chat),
        circles=_of_busiest(turns, lambda turn: circles.get(turn.chat)),
        measured_until=None if until is None else datetime.fromtimestamp(until, UTC),
    )


def _of_busiest(turns: Sequence[Turn], place_of: Callable[[Turn], str | None]) -> dict[str, Habit]:
    by_place: dict[str, list[Turn]] = {}
    for turn in turns:
        if place := place_of(turn):
            by_place.setdefault(place, []).append(turn)
    busiest = sorted(by_place, key=lambda place: -len(by_place[place]))[:MAX_CHATS]
    return {place: found for place in busiest if (found := _if_enough(by_place[place]))}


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


def quirks(turns: Sequence[Turn], catchphrases: list[str], names: set[str]) -> Quirks:
    """`names` are the pieces of people's names."""
    texts = texts_of(turns)
    kinds = Counter(kind for turn in turns for kind, _ in turn.bubbles)

    def habitual(pattern: re.Pattern[str]) -> list[str]:
        counts = Counter(mark for text in texts for mark in set(pattern.findall(text)))
        return [mark for mark, n in counts.most_common(5) if n >= max(3, len(texts) // 100)]

    def has_face(face: str) -> Callable[[Turn], bool]:
        return lambda turn: any(face in text for text in turn.texts)

    faces = [face for face in habitual(FACE) if not phrases.holds_a_name(face, names)]
    return Quirks(
        particles=habitual(_PARTICLE),
        flourishes=habitual(_FLOURISH),
        catchphrases=catchphrases,
        faces=[(face, _occasion_of(turns, has_face(face))) for face in faces],
        face_share=_share(texts, FACE.search),
        sticker_share=round(kinds["sticker"] / kinds.total(), 2),
        sticker_occasion=_occasion_of(turns, lambda t: any(k == "sticker" for k, _ in t.bubbles)),
    )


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
