"""A crisis stops the coaching, whether or not the coach may answer it."""

from datetime import UTC, datetime

from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import TurnFinished
from yanshi_contracts.responder.coaching import CrisisHeard
from yanshi_testkit.data.samples import granted, line, snapshot
from yanshi_testkit.fakes.gewe import FRIEND

COACH = Persona(name="coach", version=1, prompt="你是教练。", routine="coach")


async def test_a_crisis_that_got_no_turn_is_flagged_once(responder):
    async def is_flagged():
        return (await responder.get(f"/accounts/main/chats/{FRIEND}/coach"))["crisis"]

    heard = CrisisHeard(account="main", chat=FRIEND, sender=FRIEND, at=datetime.now(UTC))
    await responder.publish(heard)
    assert await is_flagged()

    await responder.publish(granted(snapshot=snapshot(persona=COACH, window=[line("继续教练")])))
    await responder.next(TurnFinished)
    await responder.publish(heard)
    assert not await is_flagged()

    await responder.publish(granted(snapshot=snapshot(persona=COACH, crisis=True)))
    assert "12356" in (await responder.next(TurnFinished, 2))[-1].bubbles[0].text
