"""Lines, gathered by chat and named as the owner would name them."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo

from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.lines import FoundLine
from yanshi_contracts.ingest.lookups import FoundName
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.owner.inbox import ItemLine
from yanshi_judge.inbox.showing import called
from yanshi_judge.reading.scope import Scope
from yanshi_judge.reading.text import Section
from yanshi_runtime.erasure.tombstones import together


def sections_of(
    scope: Scope,
    account: str,
    zone: tzinfo,
    lines: Sequence[FoundLine],
    names: Mapping[str, FoundName],
) -> dict[str, Section]:
    """Returns a section for each chat of these lines, which are given the latest first."""
    by_chat: dict[str, list[FoundLine]] = {}
    for line in lines:
        by_chat.setdefault(line.chat, []).insert(0, line)
    labels = {id: each.remark or each.name for id, each in names.items()}
    sections = {}
    for chat, own in by_chat.items():
        shown, in_group = [_named(line, labels) for line in own], scope.is_group((account, chat))
        theirs = (line.name for line in shown if line.name and not in_group)
        name = called(labels.get(chat) or next(theirs, ""), in_group=in_group)
        if not in_group and chat in names and names[chat].is_namesake:
            name = phrase("judge.inbox.who.namesake", who=name)
        people = together(*(scope.people_in(account, line) for line in own))
        sections[chat] = Section(name, name, zone, shown, people)
    return sections


def _named(line: FoundLine, labels: Mapping[str, str]) -> ItemLine:
    name = (labels.get(line.sender) or line.sender_name) if line.origin is Origin.OTHER else ""
    return ItemLine(
        id=line.id, sender=line.sender, name=name, origin=line.origin, at=line.at, text=line.text
    )
