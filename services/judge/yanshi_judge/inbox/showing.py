"""Items as the owner sees them: with names in place of ids, and with their lines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.lookups import FindNames, FoundName
from yanshi_contracts.ingest.messages import Kind, Origin, short_form
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.owner.inbox import Closing, InboxItem, ItemCause, ItemKind, ItemLine
from yanshi_contracts.judge.turns import Script
from yanshi_contracts.outbox.sends import Attachment
from yanshi_contracts.responder.tools import tool_name
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.kinds import is_group
from yanshi_judge.inbox import draft_store
from yanshi_judge.messages import store as lines
from yanshi_judge.messages import withdrawn
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.personas import store as personas
from yanshi_judge.snapshots.building import readable
from yanshi_judge.tables import InboxItemRow
from yanshi_judge.windows.queued import Speaker
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import cut

Names = Mapping[tuple[str, str], FoundName]
"""What the owner calls a person or a group, by account and id."""

_LINES = 10
_LINES_SINCE = 5
_LINE_CHARS = 1000
_NAMES_WITHIN_S = 2


@dataclass(frozen=True)
class ItemViews:
    settings: Settings
    clock: Clock
    bus: Bus
    restored_at: Callable[[], datetime]

    async def names(self, items: Sequence[InboxItemRow]) -> Names:
        """Asks ingest for remarks and names. While it is down, the lines' own names serve."""
        wanted: dict[str, set[str]] = {}
        for item in items:
            wanted.setdefault(item.account, set()).update((item.chat, *item.people[-_LINES:]))
        return await self._find(wanted)

    async def with_remarks(self, script: Script, speaker: Speaker) -> Script:
        """Returns a notice's script, in which its speaker has the name that an item would give."""
        names = await self._find({speaker.account: {speaker.chat, speaker.sender}})
        old, new = (who_is(speaker, each).say(speaker.language) for each in ({}, names))
        (bubble,) = script.bubbles
        renamed = bubble.model_copy(update={"text": bubble.text.replace(old, new, 1)})
        return script.model_copy(update={"bubbles": (renamed,)})

    async def _find(self, wanted: Mapping[str, set[str]]) -> Names:
        names: dict[tuple[str, str], FoundName] = {}
        for account, ids in wanted.items():
            try:
                found = await self.bus.ask(
                    FindNames(account=account, ids=tuple(ids)), timeout_s=_NAMES_WITHIN_S
                )
            except Outage:
                break
            names |= {(account, each.id): each for each in found.items}
        return names

    def shown(self, tx: Tx, item: InboxItemRow, names: Names) -> InboxItem:
        key, is_open = (item.account, item.chat), item.closed_as is None
        settings = chats.settings_of(tx, [key])[key]
        blocked, in_group = settings.blocked, is_group(tx, self.settings, *key)
        stored, later = lines.some(tx, key, item.messages[-_LINES:]), []
        # Of a coached chat, nothing is told but the lines that called for the owner.
        if stored and is_open and (in_group or not personas.is_coach(tx, settings.persona)):
            later = lines.latest_after(tx, key, stored[-1].seq, _LINES_SINCE)
        own = [_line(row, item.account, names) for row in readable(stored, blocked)]
        chat_name = _name_of(names.get(key))
        if not (chat_name or in_group):
            chat_name = own[-1].name if own else lines.last_name_of(tx, key)
        draft = draft_store.find(tx, item.seq) if item.kind == ItemKind.DRAFT else None
        speaker = own[-1].name if own and item.kind != ItemKind.FAILURE else ""
        who = called(chat_name, speaker, in_group=in_group)
        if not in_group and key in names and names[key].is_namesake:
            who = phrase("judge.inbox.who.namesake", who=who)
        return InboxItem(
            id=str(item.seq),
            kind=ItemKind(item.kind),
            chat=item.chat,
            messages=tuple(item.messages),
            state="open" if is_open else "closed",
            cause=ItemCause(item.cause),
            closed_as=None if item.closed_as is None else Closing(item.closed_as),
            version=item.version,
            title=_title(item, who),
            chat_name=chat_name,
            in_group=in_group,
            lines=tuple(own),
            since=tuple(_line(row, item.account, names) for row in readable(later, blocked)),
            detail=_detail(item),
            tool=tool_name(item.tool) if item.tool else None,
            draft=draft_store.shown(draft, self.clock.now(), self.restored_at()) if draft else None,
            run=item.run,
            at=item.at,
            expires_at=item.lapse_at,
            closed_at=item.closed_at,
        )

    def for_owners_chat(self, tx: Tx, item: InboxItemRow, names: Names) -> InboxItem:
        """Returns the item less what no model may see, since one may read the owner's chat."""
        key = (item.account, item.chat)
        shown = _without_withdrawn(tx, item, self.shown(tx, item, names))
        if chats.settings_of(tx, [key])[key].mode is not Mode.OFF:
            return shown
        return shown.model_copy(update={"lines": (), "since": ()})

    def people_in(
        self, tx: Tx, items: Sequence[InboxItemRow], shown: Sequence[InboxItem]
    ) -> list[str]:
        """Returns everyone whose words or name a text about these items holds."""
        people = [person for item in items for person in item.people]
        for item, each in zip(items, shown, strict=True):
            quoted = [line.id for line in (*each.lines, *each.since)]
            for row in lines.some(tx, (item.account, item.chat), quoted):
                people += [row.sender, *(row.sources or ())]
            if each.draft and (draft := draft_store.find(tx, each.draft.number)):
                people += draft.people
        return list(dict.fromkeys(filter(None, people)))


def called(chat_name: str, speaker: str = "", *, in_group: bool) -> Phrase:
    """Returns what to call a chat, or its speaker, with no id in it."""
    chat_name, speaker = as_data(chat_name[:MAX_NAME_CHARS]), as_data(speaker[:MAX_NAME_CHARS])
    if not in_group:
        return (
            phrase("judge.inbox.who.person", name=chat_name)
            if chat_name
            else phrase("judge.inbox.who.someone")
        )
    group = (
        phrase("judge.inbox.who.group", name=chat_name)
        if chat_name
        else phrase("judge.inbox.who.some_group")
    )
    return phrase("judge.inbox.who.member", group=group, name=speaker) if speaker else group


def who_is(speaker: Speaker, names: Names) -> Phrase:
    """Returns what to call a speaker: by these names, or else by their message's."""
    found = names.get((speaker.account, speaker.chat))
    name = _name_of(names.get((speaker.account, speaker.sender))) or speaker.sender_name
    if speaker.in_group:
        return called(_name_of(found) or speaker.chat_name, name, in_group=True)
    who = called(name, in_group=False)
    return phrase("judge.inbox.who.namesake", who=who) if found and found.is_namesake else who


def _name_of(found: FoundName | None) -> str:
    return (found.remark or found.name) if found else ""


def _without_withdrawn(tx: Tx, item: InboxItemRow, shown: InboxItem) -> InboxItem:
    """Drops a draft or a promise of the twin's that holds words which were taken back since."""
    if item.run is None or item.kind in (ItemKind.CONFIRMATION, ItemKind.FAILURE):
        return shown
    if shown.draft and shown.draft.state == "waiting":
        return shown  # An act closes such a draft at once.
    bubbles = shown.draft.bubbles if shown.draft else ()
    text = "\n".join([shown.detail, *(each.text for each in bubbles)]).strip()
    since = min(item.heard_at, item.at)
    if not (text and withdrawn.holds_withdrawn(tx, item.account, item.run, since, text)):
        return shown
    draft = shown.draft and shown.draft.model_copy(update={"bubbles": ()})
    return shown.model_copy(update={"draft": draft, "detail": ""})


def _title(item: InboxItemRow, who: Phrase) -> Phrase:
    if item.kind == ItemKind.URGENT:
        return phrase("judge.inbox.title.urgent", number=item.seq, who=who)
    tool = tool_name(item.tool) if item.tool else ""
    return phrase(f"judge.inbox.title.{item.cause}", number=item.seq, who=who, tool=tool)


def _detail(item: InboxItemRow) -> str:
    parts = [item.detail] if item.detail else []
    if item.attachment:
        attached = Attachment.model_validate(item.attachment)
        kind = Kind(attached.kind)
        parts.append(short_form(kind, attached.name if kind is Kind.FILE else None))
    return "\n".join(parts)


def _line(row: StoredLine, account: str, names: Names) -> ItemLine:
    is_others = row.origin == Origin.OTHER
    return ItemLine(
        id=row.id,
        sender=row.sender,
        name=(_name_of(names.get((account, row.sender))) or row.sender_name) if is_others else "",
        origin=Origin(row.origin),
        at=row.at,
        text=cut(row.text or "", _LINE_CHARS),
    )
