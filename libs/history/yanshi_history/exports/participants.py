"""Who is who in an export, and which chat it is. Where the file does not say, the owner does."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

from yanshi_channels.wechat.ids import GROUP_SUFFIX, is_group
from yanshi_contracts.common.base import MAX_ID_CHARS
from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.history import ONLY_A_NAME, UNKNOWN_CHAT, Speaker
from yanshi_contracts.ingest.long_tasks import ExportedSender
from yanshi_history.exports.records import Chat, Export, Unreadable
from yanshi_runtime.text.incoming import clean

NOBODY = "-"
"""As `--me`: the owner does not speak in this file."""
_MAX_LISTED = 30
_UNNAMED = ("私聊", "群聊")


class Sender(NamedTuple):
    """A sender as the file has them. A notice's has no id and no name."""

    chat: str
    id: str
    name: str
    mine: bool

    @property
    def person(self) -> str:
        return self.id or self.name


@dataclass(frozen=True)
class ImportHints:
    me: Sequence[str] = ()
    chat: str | None = None
    owner_ids: Collection[str] = ()
    live_id: Callable[[str], str] = lambda id: id
    """Gives the id under which the account hears a chat of the export."""


@dataclass(frozen=True)
class Participants:
    chats: dict[str, Chat]
    speakers: dict[Sender, Speaker]


def identify(
    export: Export, voices: Mapping[Sender, int], firsts: Mapping[str, str], hints: ImportHints
) -> Participants:
    """`voices` has each one's count of lines, and `firsts` each chat's first line."""
    if hints.chat and len(firsts) > 1:
        raise Unreadable(phrase("history.exports.several_chats", n=len(firsts)))
    owners = _owners(export, voices, hints)
    own_id = next(iter(owners), "") if export.marks_own else ""
    others: dict[str, dict[str, Sender]] = {key: {} for key in firsts}
    for voice in voices:
        if voice.person and not _is_mine(voice, export, owners):
            others[voice.chat][voice.person] = voice
    chats = {
        key: _chat(export.chats.get(key, Chat()), list(others[key].values()), first, hints.chat)
        for key, first in firsts.items()
    }
    speakers = {}
    for voice in voices:
        id, chat, mine = voice.id, chats[voice.chat], _is_mine(voice, export, owners)
        if mine:
            id = own_id or id
        elif voice.name and not id:
            is_the_chat = not (chat.is_group or is_group(chat.id))
            id = chat.id if is_the_chat else ONLY_A_NAME + _digest(chat.id, voice.name)
        speakers[voice] = Speaker(id=_short(id), name=_short(voice.name), mine=mine)
    live = {key: chat._replace(id=hints.live_id(chat.id)) for key, chat in chats.items()}
    return Participants(live, speakers)


def _is_mine(voice: Sender, export: Export, owners: Collection[str]) -> bool:
    return voice.mine if export.marks_own else voice.person in owners


def _owners(export: Export, voices: Mapping[Sender, int], hints: ImportHints) -> list[str]:
    if export.marks_own:
        own = sorted((v for v in voices if v.mine and v.id), key=lambda v: -voices[v])
        return [voice.id for voice in own[:1]]
    if export.owner:
        return [export.owner]
    people = [voice for voice in voices if voice.person]
    if by_id := [v.id for v in people if v.id and v.id in (*hints.me, *hints.owner_ids)]:
        return by_id
    found: list[str] = []
    for name in hints.me:
        named = {voice.person for voice in people if voice.name == name.strip()}
        if len(named) > 1:
            raise _who(f"{len(named)} senders are called {name!r}. Give --me your id", voices)
        found += named
    if found or not people or NOBODY in hints.me:
        return found
    if hints.me:
        raise _who(f"No sender is {hints.me[0]!r}. Give --me one of these", voices)
    raise _who("It does not mark your own messages. Say who you are with --me", voices)


def _who(problem: str, voices: Mapping[Sender, int]) -> Unreadable:
    counts: dict[str, int] = {}
    known = {voice.person: voice for voice in voices}
    for voice, count in voices.items():
        if voice.person:
            counts[voice.person] = counts.get(voice.person, 0) + count
    busiest = sorted(counts, key=lambda person: -counts[person])
    senders = tuple(
        ExportedSender(id=_short(known[p].id), name=_short(known[p].name), lines=counts[p])
        for p in busiest[:_MAX_LISTED]
    )
    listed = [f"  {each.lines:>8,}  " + f"{each.name}  {each.id}".strip() for each in senders]
    if len(busiest) > _MAX_LISTED:
        listed.append(f"  and {len(busiest) - _MAX_LISTED:,} more")
    lines = [f"{problem} (or {NOBODY} if you never speak in it):", *listed]
    return Unreadable(phrase("history.exports.who", listing="\n".join(lines)), "who", senders)


def _chat(said: Chat, others: Sequence[Sender], first: str, chosen: str | None) -> Chat:
    """Its `is_group` is what the file shows, which the id that the owner chose may contradict."""
    in_group = said.is_group
    if said.id:
        in_group = is_group(said.id) or in_group or False
    elif len(others) > 1:
        in_group = True
    elif in_group is None and said.name and others:
        in_group = others[0].name != said.name
    if chosen or said.id:
        id = chosen or said.id
        id += GROUP_SUFFIX if in_group and not chosen and not is_group(id) else ""
    elif in_group:
        id = f"{UNKNOWN_CHAT}{_digest(said.name, first)}{GROUP_SUFFIX}"
    elif others:
        id = others[0].id or ONLY_A_NAME + _digest(others[0].name)
    else:
        id = UNKNOWN_CHAT + _digest(said.name, first)
    name = said.name
    if not name and id.startswith(UNKNOWN_CHAT):
        name = _UNNAMED[is_group(id)]
    elif not (name or in_group or is_group(id)) and others:
        name = others[0].name
    return Chat(_short(id), _short(name), in_group)


def _digest(*parts: str) -> str:
    """An id outlives an erasure, so it holds no name."""
    return blake2b(clean("\n".join(parts)).encode(), digest_size=6).hexdigest()


def _short(text: str) -> str:
    return clean(text[:MAX_ID_CHARS])
