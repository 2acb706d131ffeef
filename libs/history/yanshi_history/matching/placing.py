"""Decides which chat a talk belongs in, and what is to be put right in earlier imports of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from yanshi_contracts.ingest.history import NO_LIVE_CHAT, ONLY_A_NAME, Speaker
from yanshi_contracts.ingest.imports import Certainty, Correction, ListedImport
from yanshi_contracts.ingest.long_tasks import NONE, Reason
from yanshi_history.exports.participants import OwnChat
from yanshi_history.exports.records import WrongChat
from yanshi_history.exports.talk import Sender, Talk


class Match(NamedTuple):
    """Lines in the archive that are the same talk as the file's."""

    chat: str
    in_group: bool
    held_by: ListedImport | None
    """None for live messages."""
    people: Mapping[Sender, Sender]
    """The file's sender for each sender in the archive."""

    @property
    def knows_the_owner(self) -> bool:
        return self.held_by is None or self.held_by.marks_own

    @property
    def is_loose(self) -> bool:
        return self.held_by is not None and self.held_by.is_loose


class Target(NamedTuple):
    chat: str
    in_group: bool
    reason: Reason
    certainty: Certainty = Certainty.CHOSEN


def choose_chat(
    own: OwnChat, chosen: Target | None, matches: Sequence[Match], *, changes_owner: bool
) -> Target | None:
    """Returns the chat for a talk, or None if it needs one of its own. Refuses a wrong choice.

    A chat recalls all of its history, so the wrong one would hear what it should not.
    """
    if known := _known_chat(own, matches, chosen):
        if chosen and chosen.chat != known.chat:
            by_lines = known.reason == "lines"
            raise WrongChat(
                "history.matching.lines_of_another"
                if by_lines
                else "history.matching.names_another",
                name=own.name or own.id,
            )
        return known
    # Loose lines may be a private talk that was once put in a group.
    in_group = own.is_group or any(each.in_group and not each.is_loose for each in matches)
    if chosen and chosen.chat != NONE:
        if chosen.in_group != in_group:
            raise WrongChat(
                "history.matching.group_into_private"
                if in_group
                else "history.matching.private_into_group"
            )
        return chosen
    fitting = [each for each in matches if each.in_group == in_group]
    live = [each for each in fitting if not each.chat.startswith(NO_LIVE_CHAT)]
    if live and not chosen:
        return Target(live[-1].chat, in_group, "earlier")
    unplaced = [each for each in fitting if each.chat.startswith(NO_LIVE_CHAT)]
    # The id of a private talk is made from the name of whoever is not the owner.
    if unplaced and (in_group or not changes_owner):
        return Target(unplaced[0].chat, in_group, "earlier")
    return None


def _known_chat(own: OwnChat, matches: Sequence[Match], chosen: Target | None) -> Target | None:
    """Returns the chat that the file's ids, or lines whose chat is beyond doubt, show."""
    if own.id_from == "file":
        return Target(own.id, own.is_group, "id", Certainty.CERTAIN)
    proofs = [each for each in matches if _certainty(each, own) is not Certainty.CHOSEN]
    if own.id_from == "sender":
        # Two people's lines of a group look like their private chat.
        proofs = [each for each in proofs if each.in_group]
        if not proofs and not any(each.in_group and not each.is_loose for each in matches):
            return Target(own.id, False, "id", Certainty.BY_SENDER)
    if not proofs:
        return None
    proof = next((each for each in proofs if chosen and each.chat == chosen.chat), proofs[0])
    return Target(proof.chat, proof.in_group, "lines", _certainty(proof, own))


def _certainty(match: Match, own: OwnChat) -> Certainty:
    if match.held_by is None:
        return Certainty.CERTAIN
    is_doubted = match.held_by.certainty is Certainty.BY_SENDER and own.is_group
    return Certainty.CHOSEN if is_doubted else match.held_by.certainty


def can_join(match: Match, target: Target) -> bool:
    """Whether these lines are in the target chat, or are an import that is to come over."""
    if match.chat == target.chat:
        return True
    if match.held_by is None or match.held_by.certainty is Certainty.CERTAIN:
        return False
    if match.held_by.certainty is Certainty.BY_SENDER:
        return target.in_group
    return match.is_loose or target.in_group or not match.in_group


def members_by_lines(matches: Sequence[Match], target: Target) -> dict[str, str]:
    """Returns the member behind each of the file's bare names, where the same lines have an id."""
    found: dict[str, str] = {}
    # Ids that a file gave have a later word than links, and live messages have the last.
    for match in sorted(
        matches, key=lambda each: 2 if each.held_by is None else each.held_by.has_ids
    ):
        has_ids = match.held_by is None or match.held_by.has_ids
        if has_ids or match.chat == target.chat or match.chat.startswith(NO_LIVE_CHAT):
            found |= {
                ours.name: theirs.id
                for theirs, ours in match.people.items()
                if not (ours.id or ours.mine or theirs.mine or theirs.id.startswith(ONLY_A_NAME))
            }
    return found


def corrections(
    talk: Talk, match: Match, speakers: Mapping[Sender, Speaker], links: Mapping[str, str]
) -> list[Correction]:
    """Returns the senders of an earlier import whom the file, or its links, know better."""
    found = []
    for theirs, ours in match.people.items():
        speaker = speakers[ours]
        if speaker.id.startswith(ONLY_A_NAME) and speaker.name in links:
            speaker = speaker.model_copy(update={"id": links[speaker.name]})
        if speaker.mine != theirs.mine:
            is_wrong = talk.export.marks_own or not match.knows_the_owner
        else:
            has_ids = match.held_by is not None and match.held_by.has_ids
            is_wrong = not (speaker.mine or has_ids) and speaker.id != theirs.id
        if is_wrong:
            found.append(Correction(sender=theirs.id, name=theirs.name, speaker=speaker))
    return found
