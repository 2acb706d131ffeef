"""Shows a plan to the owner: the chat, the people, a few lines, and what is new."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice

from yanshi_contracts.ingest.history import NO_LIVE_CHAT, NOTICES, ONLY_A_NAME
from yanshi_contracts.ingest.imports import Certainty
from yanshi_contracts.ingest.long_tasks import (
    ExportedChat,
    PreviewedChat,
    PreviewedLine,
    PreviewedPerson,
    Reason,
)
from yanshi_history.exports.talk import Sender
from yanshi_history.matching.chats import Chats
from yanshi_history.matching.planning import Plan
from yanshi_runtime.text.incoming import cut

_LINES = 4
_LINE_CHARS = 120
_PEOPLE = 100
_PEOPLE_IN_BRIEF = 5


def preview_of(
    plan: Plan, counts: Mapping[str, int], chats: Chats, *, is_brief: bool
) -> PreviewedChat:
    chat = plan.target.chat
    others = sorted({each.chat for each in plan.earlier} - {chat})
    names = chats.names_of([chat, *others])
    return PreviewedChat(
        id=chat,
        name=names.get(chat, plan.own.name if plan.target.reason in ("id", "none") else ""),
        reason=plan.target.reason,
        in_group=plan.target.in_group,
        is_live=not chat.startswith(NO_LIVE_CHAT),
        is_certain=plan.target.certainty is not Certainty.CHOSEN,
        proposals=tuple(plan.proposals),
        people=tuple(islice(_people(plan), _PEOPLE_IN_BRIEF if is_brief else _PEOPLE)),
        first_lines=tuple(islice(_lines(plan), _LINES)),
        new=counts["added"],
        known=counts["known"],
        erased=counts["erased"],
        moves_from=tuple(ExportedChat(id=each, name=names.get(each, "")) for each in others),
        corrects=any(earlier.people for each, earlier in plan.earlier.items() if each.chat == chat),
    )


def _people(plan: Plan) -> Iterator[PreviewedPerson]:
    lines, known = Counter[str](), dict[str, Sender]()
    for place, sender in enumerate(plan.talk.senders):
        if sender.person or sender.mine:
            lines[sender.person] += plan.talk.counts[place]
            known[sender.person] = sender
    for person, count in lines.most_common():
        sender = known[person]
        speaker = plan.speakers[sender]
        member, reason = _member(plan, sender.name)
        is_only_a_name = plan.target.in_group and speaker.id.startswith(ONLY_A_NAME)
        yield PreviewedPerson(
            id=sender.id,
            name=sender.name,
            lines=count,
            mine=speaker.mine,
            member=member,
            reason=reason,
            can_be_linked=is_only_a_name and sender.name not in plan.linked,
        )


def _member(plan: Plan, name: str) -> tuple[str | None, Reason]:
    if name in plan.linked:
        return plan.linked[name], "earlier"
    return plan.links.get(name, (None, "none"))


def _lines(plan: Plan) -> Iterator[PreviewedLine]:
    for place, at, kind, text, *_ in plan.talk.rows():
        if kind not in NOTICES:
            speaker = plan.speakers[plan.talk.senders[place]]
            yield PreviewedLine(
                at=datetime.fromtimestamp(at, UTC),
                name=speaker.name,
                mine=speaker.mine,
                text=cut(text, _LINE_CHARS),
            )
