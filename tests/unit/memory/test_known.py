from yanshi_memory.proposals.batch import BatchLine, KnownMemory
from yanshi_memory.proposals.known import MAX_SHOWN, shown_with


def known(id, text, kind="fact"):
    return KnownMemory(str(id), "person", "lin", kind, text, None, [])


def test_an_old_memory_is_shown_when_the_talk_returns_to_it():
    newer = [known(n, f"阿林看过第{n}集") for n in range(100)]
    old = [known("job", "阿林在医院当护士"), known("owed", "答应请客", "promise")]
    line = BatchLine(1, "lin", "阿林", False, "other", "我不当护士了", 0, 0, None)

    shown = [each.id for each in shown_with([line], newer + old)]
    assert (len(shown), shown[0], shown[-2:]) == (MAX_SHOWN, "0", ["job", "owed"])
