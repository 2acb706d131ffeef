"""Who is who in an export, and which chat it says it is. Where it is silent, the owner says."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from yanshi_contracts.common.words import Phrase, phrase, say
from yanshi_contracts.ingest.history import ONLY_A_NAME, UNKNOWN_CHAT, Speaker, digest, name_id
from yanshi_contracts.ingest.long_tasks import NONE, ExportedSender
from yanshi_history.exports.records import Chat, UnknownOwner, storable
from yanshi_history.exports.talk import Sender, Talk
from yanshi_history.formats.wechat.chat_ids import as_group, names_a_group

_MAX_LISTED = 30


class OwnChat(NamedTuple):
    """The chat as its file has it. Where the file has no id, this one is made up."""

    id: str
    name: str
    is_group: bool
    id_from: Literal["file", "sender", "nothing"]


def find_owner(
    talks: Sequence[Talk], me: Sequence[str], owner_ids: Collection[str] = ()
) -> list[str]:
    """Returns the ids or names that the owner has in a file. It never guesses."""
    export, lines = talks[0].export, Counter[Sender]()
    for talk in talks:
        for place, sender in enumerate(talk.senders):
            lines[sender] += talk.counts[place]
    people = [sender for sender, _ in lines.most_common() if sender.person]
    if export.marks_own:
        return [sender.id for sender in people if sender.mine and sender.id][:1]
    if export.owner:
        return [export.owner]
    if by_id := [each.id for each in people if each.id and each.id in (*me, *owner_ids)]:
        return by_id
    found: list[str] = []
    for name in me:
        named = {each.person for each in people if each.name == name.strip()}
        if len(named) > 1:
            raise ask_who(phrase("history.exports.who_namesakes", n=len(named), name=name), talks)
        found += named
    if found or not people or NONE in me:
        return found
    if me:
        raise ask_who(phrase("history.exports.who_absent", name=me[0]), talks)
    raise ask_who(phrase("history.exports.who_unmarked"), talks)


def ask_who(problem: Phrase, talks: Sequence[Talk]) -> UnknownOwner:
    """Returns the refusal that lists a file's busiest senders, for the owner to pick from."""
    lines, known = Counter[str](), dict[str, Sender]()
    for talk in talks:
        for place, sender in enumerate(talk.senders):
            if sender.person:
                lines[sender.person] += talk.counts[place]
                known[sender.person] = sender
    error = UnknownOwner(problem)
    error.senders = tuple(
        ExportedSender(id=known[person].id, name=known[person].name, lines=count)
        for person, count in lines.most_common(_MAX_LISTED)
    )
    return error


def is_mine(talk: Talk, sender: Sender, owner: Collection[str]) -> bool:
    return sender.mine if talk.export.marks_own else sender.person in owner


def own_chat(talk: Talk, owner: Collection[str]) -> OwnChat:
    stated = talk.export.chats.get(talk.key, Chat())
    others = list(
        {s.person: s for s in talk.senders if s.person and not is_mine(talk, s, owner)}.values()
    )
    if stated.id:
        is_group = names_a_group(stated.id) or bool(stated.is_group)
    elif stated.is_group is None and stated.name and len(others) == 1:
        is_group = others[0].name != stated.name
    else:
        is_group = len(others) > 1 or bool(stated.is_group)
    name = storable(stated.name or (others[0].name if others and not is_group else ""))
    if stated.id:
        return OwnChat(
            storable(as_group(stated.id) if is_group else stated.id), name, is_group, "file"
        )
    if is_group:
        id = as_group(UNKNOWN_CHAT + digest(stated.name, talk.first_line))
        return OwnChat(id, name or say("zh", "history.exports.unnamed_group"), True, "nothing")
    if not others:
        id = UNKNOWN_CHAT + digest(stated.name, talk.first_line)
        return OwnChat(id, name or say("zh", "history.exports.unnamed_private"), False, "nothing")
    if others[0].id:
        return OwnChat(others[0].id, name, False, "sender")
    return OwnChat(ONLY_A_NAME + digest(others[0].name), name, False, "nothing")


def identify(
    talk: Talk, owner: Sequence[str], chat: str, *, in_group: bool
) -> dict[Sender, Speaker]:
    """Returns each sender as the archive is to have them in this chat."""
    own_id = owner[0] if owner and talk.export.marks_own else ""
    speakers = {}
    for sender in talk.senders:
        id, mine = sender.id, is_mine(talk, sender, owner)
        if mine:
            id = own_id or id
        elif sender.name and not id:
            id = name_id(chat, sender.name) if in_group else chat
        speakers[sender] = Speaker(id=id, name=sender.name, mine=mine)
    return speakers
