"""What an act of privacy does to the twin's own lines, and to replies that are on their way."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from yanshi_contracts.common.erasure import Act, WordsWithdrawn
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.outbox.sends import SendSettled, SendState
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.messages import store as lines
from yanshi_judge.runs import store as runs
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.repeats import folded, holds_whole, phrases_of, repeats
from yanshi_runtime.erasure.tombstones import acts_since


def recent(tx: Tx, since: datetime) -> list[tuple[WordsWithdrawn, datetime | None]]:
    """Returns the acts that a turn opened at that time may have missed, and when each finished."""
    return [(act, at) for act, at in acts_since(tx, since) if act.kind is not Act.ERASURE]


def forbids(tx: Tx, acts: Sequence[WordsWithdrawn], run: str, text: str) -> bool:
    """Whether a bubble answers or repeats words that were withdrawn since its turn read them."""
    snapshot = runs.snapshot_of(tx, run) if acts else None
    if snapshot is None:
        return False
    acts = [act for act in acts if act.message or _can_have_read(snapshot, act)]
    if any(map(snapshot.answers_words_of, acts)):
        return True
    gone = {each for act in acts for each in _words(tx, snapshot, act)}
    # Someone may take a message back, and say most of it again.
    still_said = "\n".join(line.text for line in snapshot.window if line.text not in gone)
    if any(holds_whole(folded(text), each) and each not in still_said for each in gone):
        return True
    return not (phrases_of(text) - phrases_of(still_said)).isdisjoint(phrases_of("\n".join(gone)))


def holds_withdrawn(tx: Tx, account: str, run: str, opened_at: datetime, text: str) -> bool:
    """Whether a run's text answers or repeats words that were withdrawn at any time since."""
    return forbids(tx, missed_by(recent(tx, opened_at), account, opened_at), run, text)


def late_echoes(tx: Tx, sends: Sequence[SendSettled], now: datetime) -> list[WordsWithdrawn]:
    """Returns an act for each bubble that left just before the words in it were withdrawn."""
    acts = recent(tx, min(send.opened_at for send in sends))
    return [
        WordsWithdrawn(
            kind=Act.REVOKE,
            account=send.account,
            chat=send.chat,
            message=send.message or send.send,
            at=now,
        )
        for send in (sends if acts else ())
        if send.state is not SendState.FAILED
        and forbids(tx, missed_by(acts, send.account, send.opened_at), send.run, send.text)
    ]


def missed_by(
    acts: Sequence[tuple[WordsWithdrawn, datetime | None]], account: str, opened_at: datetime
) -> list[WordsWithdrawn]:
    return [
        act
        for act, finished_at in acts
        if (finished_at is None or finished_at >= opened_at)
        and (act.account == account or act.message)
    ]


def echoes_of(tx: Tx, act: WordsWithdrawn, owner_chat: ChatKey | None) -> list[WordsWithdrawn]:
    """Returns an act for each line of the twin's that repeats a revoked message."""
    line = lines.one(tx, (act.account, act.chat), act.message)
    if line is None or not (line.text and line.sender):
        return []
    # The words can have reached their own chat, their sender's, and a notice for the owner.
    audience = {(act.account, act.chat), (act.account, line.sender), *filter(None, [owner_chat])}
    return [
        act.model_copy(update={"account": account, "chat": chat, "message": message})
        for account, chat in sorted(audience)
        for message, text in lines.said_after(tx, (account, chat), line).items()
        if repeats(text, line.text)
    ]


def _can_have_read(snapshot: Snapshot, act: WordsWithdrawn) -> bool:
    """Whether the turn may hold the words. What a person says after 忘记我 is answered."""
    came_after = act.kind is Act.FORGET and act.person == snapshot.chat and snapshot.at > act.at
    is_in_scope = bool(act.memory) or act.chat in ("", snapshot.chat)
    return snapshot.script is None and is_in_scope and not came_after


def _words(tx: Tx, snapshot: Snapshot, act: WordsWithdrawn) -> Iterator[str]:
    """Yields the withdrawn words that the turn may have seen."""
    if act.message:
        line = lines.one(tx, (act.account, act.chat), act.message)
        if line is not None and line.text and line.sender:
            yield line.text
        return
    recalled = snapshot.recalled
    heard = (example.heard for example in (*recalled.examples, *recalled.usual_examples))
    for item in (*recalled.items, *heard):
        if item.id == act.memory or (act.person and act.person in (item.sender, *item.sources)):
            yield item.text
    if act.person:
        yield snapshot.summary
        for lesson in snapshot.lessons:
            if act.person in lesson.people:
                yield from filter(None, (lesson.heard, lesson.draft))
        for shown in (*snapshot.context, *snapshot.window):
            if shown.sender == act.person:
                yield shown.text
            if shown.quoted and act.person in (shown.quoted.sender, *shown.quoted.sources):
                yield shown.quoted.text
