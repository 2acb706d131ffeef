"""What the judge keeps outside its tables."""

import pytest

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_judge import commands
from yanshi_testkit.data.samples import message
from yanshi_testkit.fakes.gewe import FRIEND


@pytest.mark.sqlite_only
async def test_an_erasure_leaves_no_line_in_the_commands_cache(judge):
    await judge.set_chat(FRIEND, commands=True)
    await judge.hear(message("我的秘密"))
    assert commands._readings.cache_info().currsize

    await judge.publish(WordsWithdrawn(account="main", person=FRIEND, at=judge.clock.now()))

    assert not commands._readings.cache_info().currsize
