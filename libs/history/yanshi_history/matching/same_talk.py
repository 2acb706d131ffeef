"""Tells whether a file has the same talk as some other lines, and who is who between the two."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from yanshi_history.exports.talk import Sender, Talk, Text

_SHARE_OF_LINES = 0.75
_SHARE_OF_VOTES = 0.67
_FEWEST_BETWEEN_THE_SAME_PEOPLE = 2
_FEWEST_BETWEEN_OTHER_NAMES = 4
_FEWEST_BY_ONE_PERSON = 8


def is_same_talk(talk: Talk, stretch: Sequence[Text]) -> bool:
    """Whether most of a stretch, or of what the talk has in its period, is in both.

    A greeting that the owner sent to many, or a stray 好的, is in both and proves nothing.
    """
    if not stretch:
        return False
    shared = _shared(talk, stretch)
    if not shared:
        return False
    period = range(stretch[0].minute * 60, stretch[-1].minute * 60 + 60)
    fewer = len(list(talk.texts(period, limit=len(stretch))))
    if len(shared) < _SHARE_OF_LINES * fewer:
        return False
    contents = {theirs.content for _, theirs in shared}
    by_others = {theirs.content for _, theirs in shared if not theirs.sender.mine}
    if len({theirs.sender for _, theirs in shared}) == 1:
        return len(by_others) >= _FEWEST_BY_ONE_PERSON
    if all(_look_alike(ours.sender, theirs.sender) for ours, theirs in shared):
        return len(contents) >= _FEWEST_BETWEEN_THE_SAME_PEOPLE
    return len(contents) >= _FEWEST_BETWEEN_OTHER_NAMES and len(by_others) >= 2


def who_is_who(talk: Talk, others: Iterable[Text]) -> dict[Sender, Sender]:
    """Returns, for each sender of the other lines, the talk's sender who said the same things."""
    votes: dict[Sender, Counter[Sender]] = {}
    for minute, lines in groupby(others, lambda text: text.minute):
        ours = _sole_senders(talk.texts(range(minute * 60, minute * 60 + 60)))
        for content, theirs in _sole_senders(lines).items():
            if content in ours:
                votes.setdefault(theirs, Counter())[ours[content]] += 1
    found = {}
    for theirs, counted in votes.items():
        [(likeliest, _)] = counted.most_common(1)
        agreeing = sum(
            count for sender, count in counted.items() if sender.person == likeliest.person
        )
        if agreeing >= _SHARE_OF_VOTES * counted.total():
            found[theirs] = likeliest
    return found


def _shared(talk: Talk, stretch: Sequence[Text]) -> list[tuple[Text, Text]]:
    """Returns each line of the talk that the stretch has too, with its counterpart."""
    pairs = []
    for minute, lines in groupby(stretch, lambda text: text.minute):
        ours = list(talk.texts(range(minute * 60, minute * 60 + 60)))
        for theirs in lines:
            alike = [each for each in ours if each.content == theirs.content]
            alike.sort(key=lambda each: not _look_alike(each.sender, theirs.sender))
            if alike:
                ours.remove(alike[0])
                pairs.append((alike[0], theirs))
    return pairs


def _sole_senders(lines: Iterable[Text]) -> dict[str, Sender]:
    """Returns who said each text, for the texts that just one person said."""
    senders: dict[str, set[Sender]] = {}
    for line in lines:
        senders.setdefault(line.content, set()).add(line.sender)
    return {content: who.pop() for content, who in senders.items() if len(who) == 1}


def _look_alike(ours: Sender, theirs: Sender) -> bool:
    """The owner's name differs from export to export, so any sender may be the owner."""
    return theirs.mine or ours.id == theirs.id != "" or ours.name == theirs.name != ""
