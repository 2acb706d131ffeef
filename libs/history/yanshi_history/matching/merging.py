"""Reads several exports as one history, in which a line that they share counts once."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby, repeat
from typing import NamedTuple

from yanshi_contracts.ingest.history import MAX_SHOWN_TEXT_CHARS, Speaker, StoredLine, content_of
from yanshi_history.exports import participants
from yanshi_history.exports.participants import OwnChat
from yanshi_history.exports.talk import Row, Sender, Talk
from yanshi_history.matching.same_talk import is_same_talk, who_is_who

_STRETCH_LINES = 30


class _Part(NamedTuple):
    talk: Talk
    owner: Sequence[str]
    chat: OwnChat


class MergedExports:
    def __init__(self) -> None:
        self._chats: list[list[_Part]] = []
        """The talks of each chat, the one that knows most first."""

    def add(self, talk: Talk, owner: Sequence[str]) -> OwnChat:
        new = _Part(talk, owner, participants.own_chat(talk, owner))
        parts = [new]
        for chat in [each for each in self._chats if _is_one_chat(each, new)]:
            self._chats.remove(chat)
            parts = [*chat, *parts]
        self._chats.append(sorted(parts, key=_ignorance))
        return new.chat

    def chats(self) -> list[OwnChat]:
        return [parts[0].chat for parts in self._chats]

    def lines(self, only: str | None, period: range) -> Iterator[StoredLine]:
        """Yields the lines by chat and then time."""
        for parts in self._chats:
            chat = parts[0].chat.id
            if only and chat != only:
                continue
            for speaker, (_, at, kind, text, id, _, sticker) in _merged(parts):
                if period.start <= at < period.stop:
                    origin = "owner" if speaker.mine else "other"
                    yield (
                        chat,
                        at,
                        speaker.id,
                        speaker.name,
                        origin,
                        kind,
                        text[:MAX_SHOWN_TEXT_CHARS],
                        sticker,
                        id,
                    )


def _ignorance(part: _Part) -> tuple[bool, ...]:
    return (
        part.chat.id_from != "file",
        not part.chat.is_group,
        not part.talk.has_ids,
        not part.talk.export.marks_own,
    )


def _is_one_chat(parts: Sequence[_Part], new: _Part) -> bool:
    if any(each.chat.id == new.chat.id for each in parts):
        return True
    if parts[0].chat.id_from == new.chat.id_from == "file":
        return False
    period = new.talk.period()
    for each in parts:
        for backward in (False, True):
            texts = each.talk.texts(period, _STRETCH_LINES, backward=backward)
            if is_same_talk(new.talk, sorted(texts, key=lambda text: text.minute)):
                return True
    return False


def _speakers(parts: Sequence[_Part]) -> list[list[Speaker]]:
    """Returns each talk's speakers, as the talk that knows most about them has them."""
    chat = parts[0].chat
    found: list[dict[Sender, Speaker]] = []
    by_name: dict[str, Speaker] = {}
    for talk, owner, _ in parts:
        speakers = participants.identify(talk, owner, chat.id, in_group=chat.is_group)
        speakers |= {
            each: by_name[each.name] for each in speakers if not each.id and each.name in by_name
        }
        if not (talk.has_ids and talk.export.marks_own):
            for earlier, theirs in zip(parts, found, strict=False):
                same = who_is_who(talk, earlier.talk.texts(talk.period()))
                speakers |= {ours: theirs[sender] for sender, ours in same.items()}
        by_name = {each.name: speaker for each, speaker in speakers.items() if each.name} | by_name
        found.append(speakers)
    return [[found[n][sender] for sender in part.talk.senders] for n, part in enumerate(parts)]


def _merged(parts: Sequence[_Part]) -> Iterator[tuple[Speaker, Row]]:
    speakers = _speakers(parts)
    if len(parts) == 1:
        yield from ((speakers[0][row[0]], row) for row in parts[0].talk.rows())
        return
    streams = (zip(repeat(n), part.talk.rows()) for n, part in enumerate(parts))
    by_minute = heapq.merge(*streams, key=lambda line: line[1][1] // 60)
    for _, lines in groupby(by_minute, lambda line: line[1][1] // 60):
        kept: dict[tuple[str, str], list[tuple[Speaker, Row, set[int]]]] = {}
        for n, row in lines:
            place, _, kind, text, id, _, _ = row
            speaker = speakers[n][place]
            alike = kept.setdefault(
                ("" if speaker.mine else speaker.id, content_of(kind, text)), []
            )
            # Each line accounts for one line of each other talk, unless their ids tell them apart.
            for _, other, seen_in in alike:
                if n not in seen_in and (id == other[4] or not (id and other[4])):
                    seen_in.add(n)
                    break
            else:
                alike.append((speaker, row, {n}))
        distinct = [(speaker, row) for alike in kept.values() for speaker, row, _ in alike]
        yield from sorted(distinct, key=lambda line: line[1][1])
