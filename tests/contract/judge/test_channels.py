"""The judge goes by what a decoder states, and never by an id or a notice's wording."""

import pytest

from yanshi_contracts.ingest.messages import Joined
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_testkit.data.samples import message


@pytest.mark.sqlite_only
async def test_a_newcomer_is_welcomed_by_name_in_a_group_whose_id_tells_nothing(judge):
    settings = {"mode": "live", "persona": "twin", "commands": True, "welcome": "欢迎 {name}"}
    (await judge.api.put("/accounts/sandbox/chats/oc_1", json=settings)).raise_for_status()
    place = {"account": "sandbox", "chat": "oc_1", "in_group": True}
    await judge.publish(message("[入群]", kind="join", joined=Joined(names=("小满",)), **place))

    [turn] = await judge.next(TurnGranted)
    assert turn.snapshot.in_group
    assert [bubble.text for bubble in turn.snapshot.script.bubbles] == ["欢迎 小满"]
