"""People and chats, chosen by name. `ui.picker` offers the labels, and `picked` reads one."""

import hashlib
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.ingest.browsing import Conversation, ListedChat
from yanshi_contracts.ingest.contacts import MAX_NAME_CHARS, Contact
from yanshi_runtime.errors import BadInput

_OFFERED = 200
_SUGGESTED = 5
_TAG = re.compile(r" #[0-9a-f]{4}$")


@dataclass(frozen=True)
class Choice:
    id: str
    label: str
    """The name, with a tag after it where several share the name."""
    hint: str = ""
    """What tells namesakes apart: a chat's last line, or what a person calls themselves."""


async def chats(request: PageRequest, q: str = "") -> list[Choice]:
    """Returns the latest chats whose name holds `q`, and the app's own."""
    found = await request.api.items(request.at("chats"), ListedChat, q=q, limit=_OFFERED)
    built_in = request.channel.app.built_in_names
    choices = {c.id: Choice(c.id, built_in.get(c.id, c.name or c.id), c.last.text) for c in found}
    for id, name in built_in.items():
        if q in name or q == id:
            choices.setdefault(id, Choice(id, name))
    return _tagged(list(choices.values()))


async def people(request: PageRequest, q: str = "", group: str | None = None) -> list[Choice]:
    """Returns the people of `group` whose name holds `q`, or with none such, anyone's."""
    address = request.at("contacts")
    found = await request.api.items(address, Contact, q=q, chat=group, limit=_OFFERED)
    is_group = request.channel.app.group_by_id
    choices = {each.id: _person(each, q) for each in found if not is_group(each.id)}
    if group:
        for id, name in (await _speakers(request, group)).items():
            if q in name and (id not in choices or q == name):
                choices[id] = Choice(id, name)
        if not choices:
            return await people(request, q)
    return _tagged(list(choices.values()))


async def _speakers(request: PageRequest, group: str) -> dict[str, str]:
    """Returns the names of those who spoke lately, since not every endpoint lists members."""
    address = request.at("chats", group, "conversation")
    lines = (await request.api.get(address, Conversation, limit=_OFFERED)).items
    return {each.sender: each.sender_name or each.sender for each in lines if not each.from_me}


async def picked(typed: str, search: Callable[[str], Awaitable[Sequence[Choice]]]) -> str:
    """Returns the id of the one choice that has this label or id, or else says which there are."""
    name = _TAG.sub("", typed)[:MAX_NAME_CHARS]
    found = await search(name)
    for each in found:
        if typed in (each.id, each.label, f"{each.label} #{_tag(each.id)}"):
            return each.id
    if not found:
        raise BadInput("console.site.pick.nobody", name=name)
    labels = [each.label for each in found[:_SUGGESTED]]
    raise BadInput("console.site.pick.which", name=name, labels=labels)


def _person(contact: Contact, q: str) -> Choice:
    if contact.remark and q != contact.name:
        return Choice(contact.id, contact.remark, contact.name)
    return Choice(contact.id, contact.name or contact.id, contact.remark)


def _tagged(choices: list[Choice]) -> list[Choice]:
    uses = Counter(each.label for each in choices)
    return [
        replace(each, label=f"{each.label} #{_tag(each.id)}") if uses[each.label] > 1 else each
        for each in choices
    ]


def _tag(id: str) -> str:
    return hashlib.blake2s(id.encode(), digest_size=2).hexdigest()
