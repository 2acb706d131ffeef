import os

import pytest

from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.likeness.habits import Habit, Habits, TurnForm
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Task
from yanshi_contracts.memory.recall import Example, Recalled, Recollection
from yanshi_prompts.transcript import without_history
from yanshi_responder.gate.form import Gate
from yanshi_responder.replies.bubbles import split_bubbles
from yanshi_responder.replies.prompt import reply_prompt
from yanshi_testkit.data.samples import line, snapshot


def drawn(*lengths, **marks):
    return Recollection(form=TurnForm(lengths=lengths, **marks))


def sent(draft, recalled):
    turn = snapshot(recalled=recalled)
    return [bubble.text for bubble in split_bubbles(Gate(turn).apply(draft).text, turn)]


@pytest.mark.parametrize(
    ("draft", "recalled", "bubbles"),
    [
        ("这也太贵了\n下次换一家", drawn(10), ["这也太贵了 下次换一家"]),
        ("这也太贵了\n下次换一家。", drawn(10, has_comma=True), ["这也太贵了，下次换一家"]),
        ("Haha that is wild 😂\nGood luck", drawn(20), ["That is wild. Good luck"]),
        (
            "哈哈哈\n你也太惨了吧😂",
            drawn(9, has_laughter=True, has_emoji=True),
            ["哈哈哈 你也太惨了吧😂"],
        ),
        (
            "真的假的，我都不知道\n啥时候的事",
            drawn(4, 5, 5),
            ["真的假的", "我都不知道", "啥时候的事"],
        ),
        ("一\n二\n三\n四\n五", drawn(1, 1, 1, 1, 1), ["一", "二", "三", "四", "五"]),
        ("一\n二\n三\n四\n五", Recollection(), ["一", "二", "三\n四\n五"]),
    ],
)
def test_a_reply_is_held_to_its_form(draft, recalled, bubbles):
    assert sent(draft, recalled) == bubbles


@pytest.mark.parametrize(
    ("draft", "recalled"),
    [
        ("哈哈，好的，明天见。😂", drawn(2, 2, 2)),
        ("你可真是个天才[旺柴]\n送你一朵🌹", drawn(5, 5)),
        ("第一个方案我觉得👎🏻\n第二个方案我觉得✅", drawn(9, 9)),
        ("挺好的\n你那边呢？", drawn(3, 3)),
        ("1. 先关机\n2. 再拔电源", drawn(9)),
        (
            "先把锅烧热再倒油，油温七成的时候下葱姜蒜爆香\n然后下肉片大火快炒，变色以后加生抽和一点点糖",
            drawn(1),
        ),
    ],
)
def test_one_short_line_a_meant_face_a_question_and_a_real_answer_stay_whole(draft, recalled):
    assert sent(draft, recalled) == draft.split("\n")


def test_a_task_has_no_form():
    task = Task(cause="test", instruction="说早安")
    assert "形式：1 行，约 7 个字" in reply_prompt(snapshot(recalled=drawn(7)))[1]["content"]
    assert "形式" not in reply_prompt(snapshot(recalled=drawn(7), task=task))[1]["content"]


def test_the_usual_examples_are_in_the_prefix_that_two_replies_share():
    def said(text):
        place = {"chat": "", "sender": "", "sender_name": "", "at": line("").at, "score": 0}
        return Recalled(id=text, type="message", text=text, **place)

    usual = [Example(heard=said("吃了没"), answer=[said("刚扒拉两口")])]
    turns = [
        snapshot(
            window=[line(text)],
            summary=text,
            recalled=Recollection(usual_examples=usual, form=TurnForm(lengths=[len(text)])),
        )
        for text in ("在吗", "明天下雨")
    ]
    prompts = ["".join(each["content"] for each in reply_prompt(turn)) for turn in turns]

    assert "刚扒拉两口" in os.path.commonprefix(prompts)  # noqa: RUF071
    assert "刚扒拉两口" not in str(reply_prompt(without_history(turns[0])))


def test_a_chat_takes_its_circles_habit():
    def habit(chars):
        marks = {"full_stops": 0, "exclamations": 0, "spaces": 0}
        return Habit(usual_chars=chars, long_chars=chars, bubbles=1, **marks)

    habits = Habits(overall=habit(9), circles={"家人": habit(3)})
    persona = Persona(name="me", version=1, prompt="你", habits=habits)

    assert snapshot(persona=persona, settings=ChatSettings(circle="家人")).habit == habit(3)
