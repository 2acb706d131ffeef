"""Which of the owner's lines are commands of the inbox, and which are talk."""

import pytest

from yanshi_judge.commands.built_in.inbox import ALSO_ANSWERS
from yanshi_judge.commands.registry import Registry
from yanshi_judge.windows.planning import ANSWERING_COMMANDS
from yanshi_testkit.data.samples import message

LINES = {
    "reply": [
        "回 3 可以，我四点半去接",
        "回3：好",
        "回复 #3 第一行\n第二行",
        "reply 3 yes",
        "回 3",
    ],
    "tell": [
        "告诉 老婆 可以",
        "告诉老婆 可以",
        "回 老婆 可以",
        "回复老婆 可以",
        "回她 可以",
        "tell Li Ming see you",
    ],
    "reply_unclear": ["回3可以", "回复3点到"],
    "draft_for": ["跟她说可以，委婉点", "帮我跟老婆说一声 晚点到"],
    "draft_for_them": ["告诉她可以"],
    "inbox": ["待办"],
    "away": ["我不在", "我不在 3天", "away 3d"],
    None: [
        "告诉我今天谁找过我",
        "回头再说",
        "回复得不错",
        "回家 吃饭",
        "跟我说说今天的事",
        "跟老婆说过了",
        "tell me a joke",
    ],
}


@pytest.mark.parametrize(("command", "texts"), LINES.items())
def test_a_line_is_a_command_only_from_the_owner(command, texts):
    recognise = Registry().recognise
    assert {recognise(message(text), (), from_owner=True) for text in texts} == {command}
    assert {recognise(message(text), (), from_owner=False) for text in texts} == {None}


def test_each_command_that_code_names_exists():
    assert Registry().named.keys() >= ANSWERING_COMMANDS | ALSO_ANSWERS
