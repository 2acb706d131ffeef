from datetime import UTC, datetime

from yanshi_contracts.memory.recall import Recalled
from yanshi_judge.snapshots.building import RECALLED_ITEMS, fitting


def test_the_owners_memories_take_no_place_of_a_message():
    usual = {"id": "1", "text": "话", "score": 1, "chat": "c", "sender": "s", "sender_name": ""}
    told = Recalled(type="memory", origin="owner", at=datetime.now(UTC), **usual)
    line = Recalled(type="message", at=told.at, **usual)
    assert len(fitting([told] * 3 + [line] * 9, 10_000, "上次去的哪")) == 3 + RECALLED_ITEMS
    assert len(fitting([told] * 3 + [line] * 9, 10_000, "今天真热")) == 3 + 2
