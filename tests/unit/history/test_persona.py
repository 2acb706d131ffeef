import pytest

from yanshi_channels.wechat.ids import is_group
from yanshi_contracts.ingest.history import LATEST_SECOND
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.likeness.habits import Habit, Habits
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.memory.distilling import Interview
from yanshi_history.persona import aliases, catchphrases, claims, files, habits
from yanshi_history.persona.corpus import Corpus
from yanshi_history.persona.distance import Scale
from yanshi_history.persona.interview import from_answers
from yanshi_history.persona.privacy import looks_private, pieces_of_real_names
from yanshi_prompts.transcript import describe_persona
from yanshi_responder.gate.form import Gate
from yanshi_testkit.data.samples import snapshot

TERSE = Habit(usual_chars=5, long_chars=12, bubbles=2, full_stops=0, exclamations=0, spaces=0.9)
FORMAL = Habit(usual_chars=30, long_chars=80, bubbles=1, full_stops=1, exclamations=0.3, spaces=0)


def turns(*chats):
    lines = [
        (chat, 600 * round + n, origin, "", origin, "text", text, None, "")
        for chat, script in chats
        for round in range(40)
        for n, (origin, text) in enumerate(script)
    ]
    return Corpus(lines, {line[0] for line in lines if is_group(line[0])}).turns(LATEST_SECOND)


def test_habits_are_the_owners_alone_and_differ_by_chat():
    found = turns(
        ("1@chatroom", [("other", "去吗"), ("owner", "行吧"), ("owner", "去啊 必须去[捂脸]")]),
        (
            "boss",
            [("other", "x"), ("owner", "好的，马上办。"), ("twin", "喵喵喵！"), ("unsure", "喵")],
        ),
        ("mum", [("owner", "行吧")]),
    )
    measured = habits.measure(found, None, {})
    quirks = habits.quirks(found, catchphrases.find(found, set(), {}).everywhere, set())
    group, boss = measured.chats["1@chatroom"], measured.chats["boss"]
    assert (group.bubbles, group.spaces, group.full_stops) == (2, 1, 0)
    assert (boss.bubbles, boss.spaces, boss.full_stops, boss.exclamations) == (1, 0, 1, 0)
    assert quirks.catchphrases == ["行吧"]
    assert quirks.faces == [("[捂脸]", "question")]
    assert not any("喵" in line for _, line in claims.spread(found))


FAMILY = {"mum": "家人", "home@chatroom": "家人"}


@pytest.mark.parametrize("circles", [FAMILY, {}])
def test_a_catchphrase_of_the_family_stays_in_the_family(circles, tmp_path):
    at_home = [("owner", "知道啦妈"), ("owner", "吃过啦"), ("owner", "行吧")]
    found = turns(("mum", at_home), ("home@chatroom", at_home), ("boss", [("owner", "行吧")]))
    sayings = catchphrases.find(found, set(), circles)
    assert set(sayings.everywhere) == ({"行吧"} if circles else {"行吧", "吃过啦"})

    measured = habits.measure(found, None, circles).model_copy(update={"sayings": sayings.local})
    file = tmp_path / "me.yaml"
    file.write_text(files.as_yaml(Persona(name="me", version=0, prompt="你", habits=measured)))
    persona = files.persona_from_file(str(file))

    def seen(chat, circle=None):
        here = {"chat": chat, "persona": persona, "settings": ChatSettings(circle=circle)}
        return snapshot().model_copy(update=here)

    assert "知道啦妈" in describe_persona(seen("mum"))
    assert "知道啦妈" not in describe_persona(seen("boss", "同事")) + describe_persona(seen("new"))
    assert ("吃过啦" in describe_persona(seen("dad", "家人"))) == bool(circles)
    at_dads = measured.in_chat("dad", in_group=False, circle="家人")
    assert (at_dads == measured.chats["mum"]) == bool(circles)

    answer = str({"claims": [{"text": "爱说知道啦妈", "evidence": [1, 2]}]})
    [claim] = claims.read_claims(answer, ["好", "行"], set(), ["知道啦妈"])
    assert claim.refusal


def test_aliases_are_what_people_call_the_owner_and_nobody_else():
    cues = (
        "阿偃呢",
        "@偃哥 在吗",
        "老王你来不来",
        "老师好",
        "老师，在吗",
        "小心 有坑",
        "老周呢",
        "老林呢",
    )
    script = [line for cue in cues for line in (("other", cue), ("owner", "在"))]
    found = aliases.find("偃师", turns(("1@chatroom", script)), {"老周", "林小禾"})
    assert set(found) == {"偃师", "阿偃", "偃哥", "老王"}


@pytest.mark.parametrize(
    "text",
    [
        *("１３８００１３８０００", "138-0013-8000", "11010519491231002X", "wifi 是 abc12345"),
        *("密码照旧", "梧桐路88号", "3栋见", "a@b.com", "I live at 12 Elm Street"),
    ],
)
def test_private_things_are_seen(text):
    assert looks_private(text)


def test_ordinary_talk_is_not_private():
    assert not any(map(looks_private, ("666", "七点半东门见", "V我50", "happy shopping")))


def test_a_nickname_that_is_a_phrase_rules_out_no_words():
    names = ["林小禾", "老齐 Leo", "喜欢开玩笑的猫", "just a happy guy"]
    assert pieces_of_real_names(names) == {"林小", "小禾", "老齐", "leo"}


def test_a_claim_needs_evidence_its_own_words_and_a_clear_yes():
    material = ["这家店的老板其实是我表哥开的", "哈哈"]
    said = [("爱笑", [1, 2]), ("爱吃", [1, 99]), ("常说这家店的老板其实是我表哥", [1, 2])]
    answer = str({"claims": [{"text": text, "evidence": cited} for text, cited in said]})
    found = claims.read_claims(answer, material, set())
    assert [bool(claim.refusal) for claim in found] == [False, True, True]
    for unclear in ("好的", '{"verdicts": [{"n": 1, "supported": true}]}', '{"verdicts": 3}'):
        assert claims.judged(found[:1], unclear)[0].refusal


def test_the_distance_hears_manner_over_topic():
    scale = Scale(["去啊 必须去", "这张绝了[捂脸]", "行吧行吧"])
    same_manner = ["吃啊 马上吃", "那本神了[捂脸]", "好吧好吧"]
    same_topic = ["我必须去，谢谢。", "这张照片很好。", "行，没有问题。"]
    assert scale.distance(same_manner) < scale.distance(same_topic)


@pytest.mark.parametrize(
    ("chat", "written", "sent"),
    [
        ("", "太棒了！\n好呀，没问题。", "太棒了\n好呀 没问题"),
        (
            "",
            "唉\n那家店味道确实一般般，下次换一家试试看吧。",
            "唉\n那家店味道确实一般般\n下次换一家试试看吧",
        ),
        ("", "嗯\n真的？3.5 也行。。。", "嗯\n真的？3.5 也行。。。"),
        ("", "嗯\nhttps://example.com/a,b!c", "嗯\nhttps://example.com/a,b!c"),
        ("boss", "嗯\n好呀，没问题！", "嗯\n好呀，没问题！"),
        ("", "那家店味道确实一般般，下次换一家。", "那家店味道确实一般般，下次换一家。"),
    ],
)
def test_the_gate_nudges_toward_the_habits_of_the_chat(chat, written, sent):
    known = Habits(overall=TERSE, chats={"boss": FORMAL})
    persona = Persona(name="me", version=1, prompt="你是阿岚", habits=known)
    assert Gate(snapshot(persona=persona, chat=chat)).apply(written).text == sent


def test_a_limit_may_name_a_private_subject_but_not_give_it_away():
    def limits(never):
        return from_answers(
            Interview(called="阿岚", nature="", never=never, replies=["好"])
        ).draft.limits

    assert "不要告诉别人我的住址和工资，不要借钱" in limits("不要告诉别人我的住址和工资，不要借钱")
    assert "13800138000" not in str(limits("别说我的号码 13800138000"))
