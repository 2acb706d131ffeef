"""The judge model is asked where the owner would have spoken."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from yanshi_contracts.common.words import is_known
from yanshi_contracts.ingest.participation import Answered, Participation
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.likeness.likelihood import Ground
from yanshi_contracts.judge.turns import Verdict
from yanshi_ingest.participation.counting import count
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.participation.counts import ParticipationCounts
from yanshi_judge.participation.estimate import estimate
from yanshi_judge.verdicts import throttle
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.verdicts.throttle import ChatActivity
from yanshi_runtime.errors import Outage

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
HISTORY = Participation(
    lines=1000,
    owner_lines=80,
    owner_days=20,
    owner_hours=tuple(8 * (9 <= hour < 19) for hour in range(24)),
    members={"lin": Answered(lines=100, answers=50), "bo": Answered(lines=820, answers=10)},
)


def line(text="今天天气不错", sender="a", *, at=NOON, **fields):
    known = {"seq": 1, "id": "1", "sender": sender, "sender_name": f"小{sender}", "text": text}
    known |= {"origin": "other", "at": at, "in_group": True, "addressed": False}
    return StoredLine(**dict.fromkeys(StoredLine._fields) | known | fields)


def twin(*answers):
    return line("是啊", "", origin="twin", sources=list(answers))


CHATTER = [line(sender=str(n % 6)) for n in range(40)]


def weigh(new, context=CHATTER, history=HISTORY):
    found = estimate([new], context, history, ChatActivity(), 0.5)
    for factor in found.factors if found else ():
        assert is_known(factor.summary.arguments["what"].code)
    return found


def play(lines, context, history, verdict=Verdict.SILENCE, every_s=5):
    """Returns each line's guard, or None where the judge model was asked."""
    activity, guards, context = ChatActivity(), [], list(context)
    for number, each in enumerate(lines):
        activity = throttle.after_hearing(activity, [each], 0.5, 1e9 + number * every_s)
        found = estimate([each], context, history, activity, 0.5)
        guards.append(throttle.reason_to_skip(activity, [each], ChatSettings(), 0.5, found))
        context.append(each)
        if guards[-1]:
            activity = throttle.after_skip(activity, [each], found)
        else:
            activity = throttle.after_verdict(activity, [each], verdict, 0.5)
            context += [twin(each.sender)] * (verdict is Verdict.REPLY)
    return guards


@pytest.mark.parametrize(
    ("factor", "likelier", "unlikelier"),
    [
        ("lines_since_own", (line(), [*CHATTER, twin()]), (line(),)),
        ("exchange", (line(), [twin("a")]), (line(), [twin("b")])),
        ("to_another", (line("小9你看看"),), (line("小1你看看"),)),
        ("to_another", (line("@所有人 你看看"),), (line("@老王 你看看"),)),
        ("question", (line("今天下雨吗"),), (line("今天下雨了"),)),
        ("sender", (line(sender="lin"),), (line(sender="bo"),)),
        ("hour", (line(),), (line(at=NOON.replace(hour=3)),)),
        (
            "share",
            (line(),),
            (line(), CHATTER, HISTORY.model_copy(update={"owner_lines": 12})),
        ),
    ],
)
def test_each_factor_moves_the_chance_and_is_named(factor, likelier, unlikelier):
    more, less = weigh(*likelier), weigh(*unlikelier)
    assert more.chance > less.chance
    assert factor in {each.name for each in (*more.factors, *less.factors)}


def test_with_little_history_the_fixed_guards_decide():
    for history in (Participation(), Participation(lines=300, owner_lines=3)):
        assert play(CHATTER[:8], CHATTER, history) == [None] * 5 + [Guard.BACK_OFF] * 3


def test_a_quiet_twin_still_gets_a_look_now_and_then_unless_the_owner_would_be_asleep():
    assert play(CHATTER[:4], CHATTER, HISTORY) == [None] + [Guard.UNLIKELY] * 3
    assert play(CHATTER * 10, CHATTER, HISTORY, every_s=1).count(None) > 1
    assert play(CHATTER[:4], CHATTER, HISTORY, every_s=1000) == [None] * 4
    at_night = [line(at=NOON.replace(hour=3))] * 4
    assert play(at_night, CHATTER, HISTORY, every_s=1000) == [Guard.UNLIKELY] * 4


@pytest.mark.parametrize("verdict", [Verdict.REPLY, Verdict.SILENCE])
def test_a_small_lively_group_does_not_take_a_call_for_each_line(verdict):
    lively = HISTORY.model_copy(update={"owner_lines": 400})
    lines = [line("你们去不去呢？", str(n % 3)) for n in range(300)]
    assert play(lines, [], lively, verdict).count(None) < (70 if verdict is Verdict.REPLY else 180)


def test_a_follow_up_needs_no_mention_and_no_history():
    talk, nothing = [line(addressed=True), twin("a"), line(sender="b")], Participation()
    found = weigh(line("那周六呢"), talk, nothing)
    spent = ChatActivity(silences=9, replies_over_share=4)
    assert found.ground is Ground.FOLLOW_UP
    assert throttle.reason_to_skip(spent, [line()], ChatSettings(), 0.5, found) is None
    for other in (line(sender="b"), line("小b你呢"), line(at=NOON + timedelta(minutes=3))):
        assert weigh(other, talk, nothing) is None


def test_an_owners_line_answers_what_it_quotes_or_else_what_it_closely_follows():
    said = [("a", 0, None), ("b", 1, None), ("owner", 2, "0"), ("twin", 3, None)]
    said += [("b", 4, None), ("owner", 5, None), ("c", 6, None), ("owner", 60, None)]
    counted = count(
        [
            SimpleNamespace(
                id=str(number),
                sender=who,
                origin=who if len(who) > 1 else "other",
                at=NOON + timedelta(minutes=minute),
                quotes=quotes,
            )
            for number, (who, minute, quotes) in enumerate(said)
        ]
    )
    assert (counted.lines, counted.owner_lines, counted.owner_hours[12:14]) == (7, 3, (2, 1))
    answered = {who: (each.answers, each.lines) for who, each in counted.members.items()}
    assert answered == {"a": (1, 1), "b": (1, 2), "c": (0, 1)}


async def test_counts_are_kept_until_old_or_forgotten_and_an_outage_leaves_none():
    answers = [Outage("judge.verdicts.service_down"), HISTORY, Participation(lines=1)]

    async def ask(_):
        if isinstance(answer := answers.pop(0), Outage):
            raise answer
        return answer

    counts, key, later = ParticipationCounts(ask), ("main", "group"), NOON + timedelta(minutes=2)
    assert await counts.of(key, NOON) == await counts.of(key, NOON) == Participation()
    assert await counts.of(key, later) == await counts.of(key, later) == HISTORY
    counts.forget()
    assert (await counts.of(key, later)).lines == 1
