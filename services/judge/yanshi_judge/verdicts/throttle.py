"""The rules that go by how a chat's talk has been going. No clock, database or model inside."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from yanshi_contracts.ingest.messages import Kind, Origin
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.likeness.likelihood import Ground, Likelihood
from yanshi_contracts.judge.turns import Verdict
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.verdicts.guards import Guard

NOTICES = frozenset((Kind.REVOKE, Kind.JOIN, Kind.LEAVE, Kind.SYSTEM))

_BREAK_S = 120
_SHORTEST_LOOP_S = 60
"""A shorter burst is left to the limit on rate."""
_MAX_PARTNERS = 2
_ROUNDS_ALONE = 10
"""In a group, with one sender whom nobody else joins."""
_REST_S = 3600
_ROUNDS_AFTER_A_REST = 3
_NEW_TALK_AFTER_S = 12 * 3600
_FREE_SILENCES = 5
_BACK_OFF_LINES = 20
_BACK_OFF_S = 900
_LIKELY_BURST = 1.5
"""People talk in bursts, so a likely window may take the twin this much further over its share."""
_CALLS_PER_LINE = 0.4
_S_PER_CALL = 300
_MAX_CALLS_OVER = 100
_REACTION = re.compile(
    r"(?:[哈呵嘿嘻嗯哦噢啊额呃]|\+1|6{2,}|23{2,}|h{2,}|好的?|收到|笑死|确实|草|牛|ok(?:ay)?|lol|lmao|ha|xd"
    r"|\[[^\[\]]{1,6}\]|[\W_])*+",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class ChatActivity:
    """What the rules remember of a chat between windows. Times are in seconds since 1970."""

    at: float = 0
    minute: dict[str, int] = field(default_factory=dict)
    """Each sender's messages in the minute of `at`."""
    silences: int = 0
    """In a row, from the judge model."""
    judged_at: float = 0
    unjudged: int = 0
    """Messages since `judged_at`."""
    chances_skipped: float = 0
    """The sum of the chances that the owner would have answered them."""
    calls_over_share: float = 0
    """By how many calls the judge model is ahead of its share of the messages."""
    replies_over_share: float = 0
    """By how many replies the twin is ahead of its share."""
    partners: Sequence[str] = ()
    rounds: int = 0
    exchange_since: float = 0
    spoke_at: float = 0
    droppable_run: str | None = None
    """The run of the last reply, if that reply could be dropped."""
    alone_with: str | None = None
    """The one sender whom the twin has answered in a group, with no word from anyone else."""
    rounds_alone: int = 0
    answered_seq: int = 0
    """The last line of the last of those rounds."""
    rests_since: float | None = None
    """When the twin first left that sender unanswered."""


def after_hearing(
    activity: ChatActivity, window: Sequence[StoredLine], talkativeness: float, now: float
) -> ChatActivity:
    activity = _after_time(activity, now)
    minute = Counter(activity.minute if now // 60 == activity.at // 60 else {})
    minute.update(line.sender for line in window)
    earned = 0.6 * talkativeness**2 * len(window) + talkativeness * (now - activity.at) / 60
    calls_earned = _CALLS_PER_LINE * len(window) + (now - activity.at) / _S_PER_CALL
    return replace(
        activity,
        at=now,
        minute=dict(minute),
        unjudged=activity.unjudged + len(window),
        calls_over_share=max(0, activity.calls_over_share - calls_earned),
        replies_over_share=max(0, activity.replies_over_share - earned),
    )


def reason_to_skip(
    activity: ChatActivity,
    window: Sequence[StoredLine],
    settings: ChatSettings,
    talkativeness: float,
    likelihood: Likelihood | None = None,
) -> Guard | None:
    """Returns the guard that skips a window, which `activity` has heard already."""
    partners = _partners(window)
    limit = settings.sender_per_minute
    if limit and partners and all(activity.minute.get(each, 0) > limit for each in partners):
        return Guard.RATE
    if (
        _goes_on(activity, partners)
        and 0 < settings.max_rounds <= activity.rounds
        and activity.spoke_at - activity.exchange_since >= _SHORTEST_LOOP_S
    ):
        return Guard.LOOP
    if settings.max_rounds and _has_had_its_rounds(activity, window):
        return Guard.LOOP
    if any(line.addressed for line in window):
        return None
    if all(map(is_reaction, window)):
        return Guard.REACTIONS
    ground = likelihood.ground if likelihood else Ground.LITTLE_HISTORY
    if ground is Ground.FOLLOW_UP:
        return None
    burst = _LIKELY_BURST if ground is Ground.LIKELY else 0
    allowed = _allowed_over_share(talkativeness) + burst
    if talkativeness == 0 or activity.replies_over_share > allowed:
        return Guard.SHARE
    if ground is Ground.LITTLE_HISTORY and _is_backing_off(activity, talkativeness):
        return Guard.BACK_OFF
    return Guard.UNLIKELY if ground is Ground.UNLIKELY else None


def after_skip(
    activity: ChatActivity, window: Sequence[StoredLine], likelihood: Likelihood | None = None
) -> ChatActivity:
    """Returns the activity once a guard has skipped this window."""
    if likelihood:
        activity = replace(activity, chances_skipped=activity.chances_skipped + likelihood.chance)
    begins_rest = activity.rests_since is None and _has_had_its_rounds(activity, window)
    return replace(activity, rests_since=activity.at) if begins_rest else activity


def after_joining(activity: ChatActivity) -> ChatActivity:
    """Returns the activity once the twin is no longer alone with one sender."""
    return replace(activity, alone_with=None, rounds_alone=0, rests_since=None)


def after_verdict(
    activity: ChatActivity, window: Sequence[StoredLine], verdict: Verdict, talkativeness: float
) -> ChatActivity:
    silences = activity.silences + 1 if verdict is Verdict.SILENCE else 0
    over_share, is_addressed = activity.replies_over_share, any(line.addressed for line in window)
    if verdict is Verdict.REPLY:
        activity = after_round(activity, window)
        # Bounded, so that a run of questions to it is not paid for with an hour's silence.
        most = _allowed_over_share(talkativeness) + (2 if is_addressed else _LIKELY_BURST + 1)
        over_share = min(over_share + 1, most)
    return replace(
        activity,
        judged_at=activity.at,
        unjudged=0,
        chances_skipped=0,
        calls_over_share=min(activity.calls_over_share + (not is_addressed), _MAX_CALLS_OVER),
        silences=silences,
        replies_over_share=over_share,
        droppable_run=None,
    )


def after_round(activity: ChatActivity, window: Sequence[StoredLine]) -> ChatActivity:
    """Returns the activity once the twin answers this window."""
    partners = _partners(window)
    goes_on, alone_with = _goes_on(activity, partners), _lone_sender(window)
    return replace(
        activity,
        alone_with=alone_with,
        rounds_alone=activity.rounds_alone + 1 if alone_with == activity.alone_with else 1,
        answered_seq=window[-1].seq,
        rests_since=None,
        partners=sorted(partners.union(activity.partners) if goes_on else partners),
        rounds=activity.rounds + 1 if goes_on else 1,
        exchange_since=activity.exchange_since if goes_on else activity.at,
        spoke_at=activity.at,
    )


def is_reaction(line: StoredLine) -> bool:
    if line.kind in NOTICES or line.kind in (Kind.STICKER, Kind.PAT):
        return True
    return _REACTION.fullmatch(line.text or "") is not None


def reserve_of(talkativeness: float) -> float:
    """Returns how many times more it takes to ask the judge model than at talkativeness 0.5."""
    return float(8 ** (0.5 - talkativeness))


def _after_time(activity: ChatActivity, now: float) -> ChatActivity:
    if (step := now - activity.at) < 0:
        # The clock has stepped back, so all that is remembered moves with it.
        return replace(
            activity,
            at=now,
            minute={},
            judged_at=activity.judged_at + step,
            exchange_since=activity.exchange_since + step,
            spoke_at=activity.spoke_at + step,
            rests_since=activity.rests_since and activity.rests_since + step,
        )
    if now - activity.spoke_at >= _NEW_TALK_AFTER_S:
        return after_joining(activity)
    if activity.rests_since is not None and now - activity.rests_since >= _REST_S:
        return replace(
            activity, rounds_alone=_ROUNDS_ALONE - _ROUNDS_AFTER_A_REST, rests_since=None
        )
    return activity


def _lone_sender(window: Sequence[StoredLine]) -> str | None:
    """Returns who in a group said all of this window, if one person did."""
    senders = {line.sender for line in window if line.in_group and line.kind not in NOTICES}
    return senders.pop() if len(senders) == 1 and _partners(window) else None


def _has_had_its_rounds(activity: ChatActivity, window: Sequence[StoredLine]) -> bool:
    is_alone = activity.alone_with is not None and activity.alone_with == _lone_sender(window)
    return is_alone and activity.rounds_alone >= _ROUNDS_ALONE


def _partners(window: Sequence[StoredLine]) -> set[str]:
    answered = [line for line in window if line.addressed] or window
    return {line.sender for line in answered if line.origin == Origin.OTHER}


def _goes_on(activity: ChatActivity, partners: set[str]) -> bool:
    is_unbroken = bool(partners) and activity.at - activity.spoke_at <= _BREAK_S
    return is_unbroken and len(partners.union(activity.partners)) <= _MAX_PARTNERS


def _allowed_over_share(talkativeness: float) -> float:
    return max(0, 6 * talkativeness - 1)


def _is_backing_off(activity: ChatActivity, talkativeness: float) -> bool:
    if activity.silences < _FREE_SILENCES:
        return False
    reserve = reserve_of(talkativeness)
    is_recent = activity.at - activity.judged_at < _BACK_OFF_S * reserve
    return is_recent and activity.unjudged < _BACK_OFF_LINES * reserve
