"""Works out, by comparing a file with the archive, what importing each of its chats would do."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.contacts import Contact, the_one_called
from yanshi_contracts.ingest.history import (
    NO_LIVE_CHAT,
    ONLY_A_NAME,
    UNKNOWN_CHAT,
    Speaker,
    StoredLine,
    content_of,
    digest,
)
from yanshi_contracts.ingest.imports import EarlierImport, ListedImport, Sample, Samples
from yanshi_contracts.ingest.long_tasks import NONE, FileChoices, ProposedChat, Reason
from yanshi_contracts.ingest.messages import Kind, Origin
from yanshi_history.exports import participants
from yanshi_history.exports.participants import OwnChat
from yanshi_history.exports.records import Chat, UnknownOwner, WrongChat
from yanshi_history.exports.talk import Sender, Talk, Text
from yanshi_history.matching import placing
from yanshi_history.matching.chats import Chats
from yanshi_history.matching.placing import Match, Target
from yanshi_history.matching.same_talk import is_same_talk, who_is_who
from yanshi_history.tasks.archive import Archive


@dataclass
class Plan:
    talk: Talk
    own: OwnChat
    target: Target
    speakers: dict[Sender, Speaker]
    proposals: list[ProposedChat]
    """Other chats that have the file's name for it."""
    linked: dict[str, str] = field(default_factory=dict)
    """The names that the chat has links for already."""
    links: dict[str, tuple[str, Reason]] = field(default_factory=dict)
    """The member that each further name is to be linked to, and why."""
    earlier: dict[ListedImport, EarlierImport] = field(default_factory=dict)


class Planner:
    def __init__(self, archive: Archive, *, by_name: bool) -> None:
        self._archive = archive
        self._chats = Chats(archive)
        self._by_name = by_name
        self._own_name: str | None = None

    def plans(self, talks: Sequence[Talk], choices: FileChoices) -> list[Plan]:
        """Returns a plan for each chat of a file, or refuses the whole file."""
        chosen = self._chosen(choices.chat)
        if chosen and len(talks) > 1:
            raise WrongChat("history.matching.several_chats", n=len(talks))
        matches = [self._matches(talk, chosen) for talk in talks]
        owner = self._owner(talks, choices.me, [each for some in matches for each in some])
        return [
            self._plan(talk, owner, chosen, its, choices)
            for talk, its in zip(talks, matches, strict=True)
        ]

    def _chosen(self, wanted: str | None) -> Target | None:
        if wanted is None:
            return None
        chat = wanted if wanted == NONE else self._archive.live_id(self._chats.chat_to_join(wanted))
        return Target(chat, self._chats.is_group(chat), "chosen")

    def _matches(self, talk: Talk, chosen: Target | None) -> list[Match]:
        period = talk.period()
        query = {"since": period.start, "until": period.stop, "fingerprint": talk.hash.hexdigest()}
        if named := talk.export.chats.get(talk.key, Chat()).id:
            query["chat"] = self._archive.live_id(named)
        found: dict[tuple[str, ListedImport | None], None] = {}
        cursor: str | None = ""
        while cursor is not None:
            page = Samples(
                **self._archive.client.call(
                    "GET", self._archive.path("imports", "samples"), cursor=cursor, **query
                )
            )
            found |= {
                (each.chat, each.held_by): None for each in page.items if _is_same(talk, each)
            }
            cursor = page.next
        self._own_name = page.own_name
        if page.erased_chat:
            if chosen and chosen.chat != page.erased_chat:
                raise WrongChat("history.matching.erased")
            found[page.erased_chat, None] = None
        # The same words to two friends make the same file, unless someone answers.
        could_be_for_many = len(talk.senders) == 1 and (talk.senders[0].mine or chosen)
        for each in page.same_file:
            if each.chat.startswith(NO_LIVE_CHAT) or not could_be_for_many:
                found[each.chat, each] = None
        return [
            Match(chat, self._chats.is_group(chat), held_by, self._people(talk, chat, held_by))
            for chat, held_by in found
        ]

    def _people(self, talk: Talk, chat: str, held_by: ListedImport | None) -> dict[Sender, Sender]:
        knows_all = held_by is None or (held_by.has_ids and held_by.marks_own)
        if knows_all and talk.has_ids and talk.export.marks_own:
            return {}
        period = talk.period()
        whose = {"import_id": held_by.id} if held_by else {"live": True}
        lines = self._archive.lines(chat=chat, since=period.start, until=period.stop, **whose)
        return who_is_who(talk, _texts(lines))

    def _owner(
        self, talks: Sequence[Talk], me: Sequence[str], matches: Sequence[Match]
    ) -> list[str]:
        """Returns the owner as the file, the owner or the same lines in the archive name them."""
        setup = self._archive.setup
        ids = setup.owner_ids or (setup.self_id or "",)
        proven = [
            (theirs, ours)
            for each in matches
            if each.knows_the_owner
            for theirs, ours in each.people.items()
        ]
        try:
            owner = participants.find_owner(talks, me, ids)
        except UnknownOwner:
            as_before = [pair for each in matches for pair in each.people.items()]
            shown = [ours.person for theirs, ours in proven or as_before if theirs.mine]
            if self._by_name and self._own_name:
                shown = shown or [self._own_name]
            if me or not set(shown) & {
                name for each in talks[0].senders for name in (each.id, each.name)
            }:
                raise
            return participants.find_owner(talks, shown, ids)
        is_told = not (talks[0].export.marks_own or talks[0].export.owner)
        if is_told and any(theirs.mine != (ours.person in owner) for theirs, ours in proven):
            raise participants.ask_who(phrase("history.matching.other_owner"), talks)
        return owner

    def _plan(
        self,
        talk: Talk,
        owner: list[str],
        chosen: Target | None,
        matches: list[Match],
        choices: FileChoices,
    ) -> Plan:
        own = participants.own_chat(talk, owner)
        own = own._replace(id=self._archive.live_id(own.id))
        changes_owner = any(
            theirs.mine != participants.is_mine(talk, ours, owner)
            for each in matches
            for theirs, ours in each.people.items()
        )
        target = placing.choose_chat(own, chosen, matches, changes_owner=changes_owner)
        proposals = self._namesakes(own) if own.id_from == "nothing" else []
        live = [each for each in proposals if not each.id.startswith(NO_LIVE_CHAT)]
        is_unplaced = target is None or target.chat.startswith(NO_LIVE_CHAT)
        in_group = target.in_group if target else own.is_group
        if (
            self._by_name
            and not chosen
            and is_unplaced
            and len(live) == 1
            and in_group == own.is_group
        ):
            target = Target(live[0].id, in_group, "name")
        target = target or Target(self._unused_id(own, talk), own.is_group, "none")
        speakers = participants.identify(talk, owner, target.chat, in_group=target.in_group)
        plan = Plan(
            talk, own, target, speakers, [each for each in proposals if each.id != target.chat]
        )
        matches = [each for each in matches if placing.can_join(each, target)]
        if target.in_group and not talk.has_ids:
            self._propose_links(plan, matches, choices)
        links = plan.linked | {name: person for name, (person, _) in plan.links.items()}
        for match in matches:
            if match.held_by:
                people = placing.corrections(talk, match, speakers, links)
                plan.earlier[match.held_by] = EarlierImport(id=match.held_by.id, people=people)
        self._add_rest_of_unplaced_chats(plan)
        return plan

    def _namesakes(self, own: OwnChat) -> list[ProposedChat]:
        return [
            ProposedChat(id=chat.id, name=chat.name, reason="name")
            for chat in self._chats.chats_called(own.name)
            if chat.in_group == own.is_group and not chat.id.startswith(UNKNOWN_CHAT)
        ]

    def _unused_id(self, own: OwnChat, talk: Talk) -> str:
        """Returns a made-up id that no other talk has: two friends can have one name."""
        if own.id.startswith(ONLY_A_NAME) and self._chats.imports(own.id):
            return ONLY_A_NAME + digest(own.name, talk.first_line)
        return own.id

    def _propose_links(self, plan: Plan, matches: Sequence[Match], choices: FileChoices) -> None:
        def listed(what: str) -> list[dict[str, str]]:
            return list(
                self._archive.client.items(self._archive.path("chats", plan.target.chat, what))
            )

        members = [Contact(**each) for each in listed("members")] if self._by_name else []
        by_lines = placing.members_by_lines(matches, plan.target)
        # A link that the lines contradict is made again.
        plan.linked = {
            each["name"]: each["person"]
            for each in listed("links")
            if by_lines.get(each["name"]) in (None, each["person"])
        }
        for speaker in plan.speakers.values():
            name = speaker.name
            if not speaker.id.startswith(ONLY_A_NAME) or name in plan.linked:
                continue
            if name in choices.links:
                if choices.links[name] != NONE:
                    plan.links[name] = choices.links[name], "chosen"
            elif name in by_lines:
                plan.links[name] = by_lines[name], "lines"
            elif member := the_one_called(name, members):
                plan.links[name] = member, "name"

    def _add_rest_of_unplaced_chats(self, plan: Plan) -> None:
        """A chat that is not live is one talk, so all of its imports move together."""
        known = {each.id for each in plan.earlier}
        left = {each.chat for each in plan.earlier if not each.is_loose} - {plan.target.chat}
        for chat in left:
            if chat.startswith(NO_LIVE_CHAT):
                people = [
                    one
                    for each, earlier in plan.earlier.items()
                    if each.chat == chat
                    for one in earlier.people
                ]
                for each in self._chats.imports(chat):
                    if each.chat == chat and not each.is_loose and each.id not in known:
                        plan.earlier[each] = EarlierImport(id=each.id, people=people)


def _is_same(talk: Talk, sample: Sample) -> bool:
    return any(is_same_talk(talk, list(_texts(stretch))) for stretch in sample.stretches)


def _texts(lines: Iterable[StoredLine]) -> Iterator[Text]:
    """Yields what people typed. An export marks the twin's lines as the owner's, so not those."""
    for _, at, sender, name, origin, kind, text, _, _ in lines:
        if kind == Kind.TEXT and origin in (Origin.OWNER, Origin.OTHER):
            yield Text(
                at // 60, content_of(kind, text), Sender(sender, name, origin == Origin.OWNER)
            )
