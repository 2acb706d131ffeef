"""The owner's 像 and 不像 on the twin's replies."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.likeness.lessons import Lesson, LessonKind
from yanshi_contracts.judge.likeness.readiness import Rating, UnratedReply
from yanshi_judge.chats import store as chats
from yanshi_judge.lessons import store, turn_store
from yanshi_judge.lessons.turn_store import Response, TwinEnding
from yanshi_judge.lessons.writing import (
    Answer,
    heard_in,
    heard_text,
    is_draft_withdrawn,
    write_lesson,
)
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.readiness.nearness import nearness
from yanshi_judge.tables import TwinTurnRow
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import hold_off_erasure
from yanshi_runtime.errors import BadInput, NotFound

_RATINGS = (Response.LIKED, Response.DISLIKED)
_UNRATED_WITHIN = timedelta(days=14)
_UNRATED_READ = 100
_UNRATED_OFFERED = 5


def rate(
    tx: Tx, account: str, rating: Rating, now: datetime, said_in: Sequence[StoredLine] = ()
) -> Lesson:
    """Makes a lesson of a rating. It raises before it changes anything."""
    hold_off_erasure(tx)
    turn = rateable(tx, account, rating.run)
    chats.lock_chats(tx, [(account, turn.chat)])
    earlier = store.find(tx, account, store.id_for(turn.run))
    if earlier and earlier.kind == LessonKind.UNLIKE and not (rating.like or rating.answer):
        # Saying it again must not wipe the better words that came with the first time.
        return store.shown(earlier)
    text = rating.answer or (turn.draft if rating.like else None)
    answer = None if text is None else Answer(text, said_in)
    kind = _kind_of(rating, turn)
    if (lesson := write_lesson(tx, turn, kind, answer, now)) is None:
        raise BadInput("judge.lessons.withdrawn")
    # An approved draft stays counted as one, unless the owner has come to dislike it.
    if not (rating.like and turn.response == Response.APPROVED):
        is_owners = kind in (LessonKind.UNLIKE, LessonKind.EDITED)
        near = nearness(turn.draft, text) if is_owners else None
        response = Response.LIKED if rating.like else Response.DISLIKED
        turn_store.set_response(tx, turn.run, response, near)
    return store.shown(lesson)


def rateable(tx: Tx, account: str, run: str) -> TwinTurnRow:
    """Returns the turn whose words the run wrote or sent, if the owner can rate them."""
    turn = turn_store.find(tx, run) or turn_store.find(tx, turn_store.run_that_drafted(tx, run))
    if turn is None or turn.account != account or turn.draft is None:
        raise NotFound("judge.lessons.no_reply")
    if turn.ending == TwinEnding.HELD and turn.response is None:
        raise BadInput("judge.lessons.not_sent")
    if turn.response not in (None, Response.APPROVED, Response.ANSWERED_LATER_TURN, *_RATINGS):
        raise BadInput("judge.lessons.has_lesson")
    return turn


def unrated(tx: Tx, account: str, own_chat: str | None, now: datetime) -> list[UnratedReply]:
    """Returns a few of the latest replies to friends that have no rating, from several chats."""
    by_chat: dict[str, list[TwinTurnRow]] = {}
    for turn in turn_store.unrated(tx, account, now - _UNRATED_WITHIN, _UNRATED_READ):
        by_chat.setdefault(turn.chat, []).append(turn)
    settings = chats.settings_of(tx, [(account, chat) for chat in by_chat])
    in_rounds = sorted(
        (
            (place, turn)
            for chat, turns in by_chat.items()
            if chat != own_chat and settings[account, chat].mode is not Mode.OFF
            for place, turn in enumerate(turns)
        ),
        key=lambda placed: placed[0],
    )
    offered: list[UnratedReply] = []
    for _, turn in in_rounds:
        if len(offered) == _UNRATED_OFFERED:
            break
        if (heard := heard_in(tx, turn)) and not is_draft_withdrawn(tx, turn):
            reply = UnratedReply(
                run=turn.run,
                chat=turn.chat,
                heard=heard_text(heard),
                draft=turn.draft or "",
                at=turn.opened_at,
            )
            offered.append(reply)
    return offered


def _kind_of(rating: Rating, turn: TwinTurnRow) -> LessonKind:
    if rating.answer in (None, turn.draft):
        return LessonKind.LIKE if rating.like or rating.answer else LessonKind.UNLIKE
    if rating.is_twins_answer:
        return LessonKind.CHOSEN
    return LessonKind.EDITED if rating.like else LessonKind.UNLIKE
