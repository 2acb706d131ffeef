from datetime import UTC, datetime

from yanshi_contracts.responder.diary import Item, Topic
from yanshi_responder.diary.text import diary_text


def waiting(number):
    return Item(
        topic=Topic.NEEDS_OWNER,
        chat=f"wxid_{number}",
        who="花开富贵",
        text="说“回家吃饭吗”",
        at=datetime(2030, 1, 1, tzinfo=UTC),
        messages=["7" * 19],
        people={},
        number=number,
    )


def test_every_open_item_is_listed_by_number_and_remark():
    items = [waiting(number) for number in range(1, 61)]
    text = diary_text(items, {"wxid_1": "妈妈"}, left_out=0, open_left_out=0)
    assert "#1 「妈妈」说“回家吃饭吗”" in text and "#60「花开富贵」" in text
    assert text.count("#") == 60 and "777" not in text and "wxid" not in text


def test_open_items_that_no_message_could_hold_are_counted():
    text = diary_text([waiting(n) for n in range(200)], {}, left_out=0, open_left_out=9800)
    assert f"还有 {10_000 - text.count('#')} 件" in text and len(text) < 2000
