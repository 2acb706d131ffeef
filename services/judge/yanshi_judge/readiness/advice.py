"""A chat's figures, and the mode that they advise. No clock or database inside."""

from collections.abc import Collection, Sequence

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.likeness.readiness import Figures, Readiness, Week
from yanshi_judge.lessons.turn_store import Response, TurnCount, TwinEnding

ENOUGH = 20
"""How many of the owner's decisions, answers and ratings an advice needs."""

_LIVE_KEPT, _LIVE_AGREEMENT, _LIVE_STOP_RATE = 0.8, 0.8, 0.1
_APPROVE_AGREEMENT, _APPROVE_NEARNESS, _APPROVE_KEPT = 0.6, 0.6, 0.5
_UNEDITED = (Response.APPROVED, Response.SAID_THE_SAME)
_RATINGS = (Response.LIKED, Response.DISLIKED)
_SPOKE = (*_UNEDITED, Response.EDITED, Response.ANSWERED)
_DRAFTED = (TwinEnding.HELD, TwinEnding.SHADOW)


def readiness_of(chat: str, mode: Mode, counts: Sequence[TurnCount]) -> Readiness:
    mondays = sorted({each.week for each in counts})
    weeks = tuple(
        Week(starts_on=monday, **vars(figures_of([each for each in counts if each.week == monday])))
        for monday in mondays
    )
    whole = recent = figures_of(counts)
    # The latest weeks that hold enough, so that a bad start is not held against the twin.
    for monday in reversed(mondays):
        recent = figures_of([each for each in counts if each.week >= monday])
        if recent.turns + recent.rated >= ENOUGH:
            break
    advice, reason = advise(recent)
    return Readiness(
        **vars(whole),
        chat=chat,
        mode=mode,
        advice=advice,
        has_enough=recent.turns + recent.rated >= ENOUGH,
        reason=str(reason),
        reason_phrase=reason,
        weeks=weeks,
    )


def figures_of(counts: Sequence[TurnCount]) -> Figures:
    def total(endings: Collection[str], responses: Collection[str | None]) -> int:
        return sum(c.turns for c in counts if c.ending in endings and c.response in responses)

    any_response = (None, *Response)
    # A draft that the owner sent and then rated is still one that they decided, and counts once.
    sent_then_rated = total([TwinEnding.HELD], _RATINGS)
    regretted = total([TwinEnding.HELD], [Response.DISLIKED])
    liked, disliked = (total(set(TwinEnding) - {TwinEnding.HELD}, [each]) for each in _RATINGS)
    both_spoke = total(_DRAFTED, _SPOKE) + sent_then_rated
    discarded = total(_DRAFTED, [Response.DISCARDED])
    only_twin = discarded + total([TwinEnding.SHADOW], [None])
    only_owner = total([TwinEnding.SILENT], any_response)
    turns, rated = both_spoke + discarded, liked + disliked
    unedited = total(_DRAFTED, _UNEDITED) + sent_then_rated
    stopped = total([TwinEnding.STOPPED], any_response)
    written = stopped + total((*_DRAFTED, TwinEnding.LIVE), any_response)
    return Figures(
        turns=turns,
        unedited=unedited,
        rated=rated,
        liked=liked,
        written=written,
        stopped=stopped,
        agreement=_share(both_spoke + liked, both_spoke + liked + only_twin + only_owner),
        kept=_share(unedited - regretted + liked, turns + rated),
        nearness=_share(sum(c.nearness or 0 for c in counts), sum(c.compared for c in counts)),
        stop_rate=_share(stopped, written),
    )


def advise(figures: Figures) -> tuple[Mode, Phrase]:
    seen = figures.turns + figures.rated
    if seen < ENOUGH:
        return Mode.SHADOW, phrase("judge.readiness.too_little", seen=seen, enough=ENOUGH)
    agreement, kept, stop_rate = figures.agreement or 0, figures.kept or 0, figures.stop_rate or 0
    if agreement < _APPROVE_AGREEMENT:
        return Mode.SHADOW, phrase("judge.readiness.disagrees", share=_percent(agreement))
    if kept < _APPROVE_KEPT and (figures.nearness or 0) < _APPROVE_NEARNESS:
        return Mode.SHADOW, phrase("judge.readiness.unlike")
    if kept < _LIVE_KEPT:
        return Mode.APPROVE, phrase("judge.readiness.needs_edits", share=_percent(kept))
    if agreement < _LIVE_AGREEMENT:
        return Mode.APPROVE, phrase("judge.readiness.disagrees", share=_percent(agreement))
    if stop_rate > _LIVE_STOP_RATE:
        return Mode.APPROVE, phrase("judge.readiness.often_stopped", share=_percent(stop_rate))
    return Mode.LIVE, phrase("judge.readiness.ready", share=_percent(kept))


def _share(part: float, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None


def _percent(share: float) -> int:
    return round(100 * share)
