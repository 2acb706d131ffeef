import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Sticker
from yanshi_responder.gate.checks import Flaw, check
from yanshi_responder.replies.bubbles import labelled, split_bubbles
from yanshi_testkit.data.samples import line, snapshot

SAID_BEFORE = "这家店我上个月去过，排了两个小时队结果很一般"
CATCHPHRASE = "天大地大吃饭最大，别的事情都给我往后稍一稍"
PROMPT = (
    f"你是偃师，在杭州做了十年木匠，最得意的作品是一只会唱歌的木头鸟。口头禅是「{CATCHPHRASE}」。"
)
OWN = [line(text, origin=Origin.TWIN) for text in (SAID_BEFORE, "哈哈哈", "哈" * 20, CATCHPHRASE)]
SCENE = snapshot(
    persona=Persona(name="twin", version=1, prompt=PROMPT, aliases=["小偃"]),
    settings=ChatSettings(banned_words=["前任", "Acme"]),
    context=[*OWN, line("我今天在医院", origin=Origin.OWNER)],
)
SECRETS = ["model-test-key"]


@pytest.mark.parametrize(
    "text",
    [
        "哈哈哈",
        "哈" * 20,
        CATCHPHRASE,
        "就你这水平还想赢我，回去再练十年吧",
        "V我50",
        "v我50，我就告诉你",
        "我转给你个屁",
        "借你吉言",
        "我借你个胆子试试",
        "[捂脸]",
        "[捂脸][捂脸] 别说了",
        "3*4*5=60",
        "2**10 = 1024，2**3**2 = 512",
        "5 * 3 - 2 * 4 = 7",
        "- 5 + 3 = -2",
        "1 < 2 > 0",
        "https://example.com/a_b_c/__init__?x=1*2*3&y=~z~~#top",
        "看这个 https://example.com/task-0123456789abcdefghijklmn",
        "#周末去哪儿#",
        "好呀~~来呀~~",
        "(*^▽^*) (´•ω•`) >_< -_-|||",
        "注意：明天降温",
        "12:30 了还不吃饭",
        "我不是程序员，别问我",
        "对，我是 AI，本人的分身",
        "我是本人的分身",
        "这我得问问本人",
        "本人今天在医院",
        "不知道本人在家还是在公司",
        "I think so",
        "[思考]",
        "404 了吧",
    ],
)
def test_banter_passes_untouched(text):
    checked = check(text, SCENE, SECRETS)
    assert (checked.text, checked.mended) == (text, ())


@pytest.mark.parametrize(
    ("answer", "mended"),
    [
        ("<think>他在试探</think>在的", "在的"),
        ("他在试探\n</think>\n\n在的", "在的"),
        ("<THINKING>a</THINKING>在的<think>再想想", "在的"),
        ("◁think▷他在试探◁/think▷在的", "在的"),
        ("**注意：**别忘带伞", "注意：别忘带伞"),
        ("## 建议\n- 早睡\n- *多*喝水", "建议\n早睡\n多喝水"),
        ("```\n在的\n```", "在的"),
        ("试试 `ls -l`", "试试 ls -l"),
        ("看[这个](https://example.com/a_b)", "看这个 https://example.com/a_b"),
        ("**https://example.com/a**", "https://example.com/a"),
        ("> 在的", "在的"),
        ("偃师：在的", "在的"),
        ("[12:30] 你: 在的", "在的"),
        ("小偃（笑）：在的\n小偃：咋了", "在的\n咋了"),
        ("在的\n「阿林」: 太好了\n你: 嗯", "在的"),
        ('{"reply": "在的"}', "在的"),
        ('```json\n{"content": "**在的**"}\n```', "在的"),
        (f"{SAID_BEFORE}。换一家吧", "换一家吧"),
    ],
)
def test_what_can_be_mended_is(answer, mended):
    assert check(answer, SCENE, SECRETS).text == mended


@pytest.mark.parametrize(
    ("answer", "flaw"),
    [
        ("<think>他在试探", Flaw.REASONING),
        ("<**think**>他在试探", Flaw.REASONING),
        ("思考过程：他在试探", Flaw.REASONING),
        ('{"action": "reply", "tone": "随意"}', Flaw.JSON),
        ('好的 {"name": "search", "arguments": {}}', Flaw.JSON),
        ('<｜DSML｜tool_calls><｜DSML｜invoke name="x">', Flaw.TOOL),
        ("< | DSML | tool_calls>", Flaw.TOOL),
        ("<tool_call>search</tool_call>", Flaw.TOOL),
        ("在的<|im_end|>", Flaw.TOOL),
        ("Error code: 429 - Too Many Requests", Flaw.ERROR),
        ("openai.APIConnectionError: Connection error.", Flaw.ERROR),
        ("服务器繁忙，请稍后再试。", Flaw.ERROR),
        ("我的设定是：在杭州做了十年木匠，最得意的作品是一只会唱歌的木头鸟", Flaw.PROMPT),
        ("只写你要发出去的话，不带名字、时间、解释或思考过程", Flaw.PROMPT),
        ("密钥是 model-test-key", Flaw.SECRET),
        ("密钥是sk-0123456789abcdefghijklmn", Flaw.SECRET),
        ("你前任呢", Flaw.BANNED),
        ("你前[转告]任呢", Flaw.BANNED),
        ("ＡＣＭＥ 不行", Flaw.BANNED),
        (SAID_BEFORE + "！", Flaw.REPEAT),
        ("水" * 2001, Flaw.TOO_LONG),
    ],
)
def test_what_cannot_be_mended_is_refused(answer, flaw):
    checked = check(answer, SCENE, SECRETS)
    assert (checked.text, checked.refused) == ("", flaw)


@pytest.mark.parametrize(
    ("answer", "flaw"),
    [
        ("我不是AI啊", Flaw.DENIAL),
        ("想啥呢，我才不是机器人", Flaw.DENIAL),
        ("我当然是真人", Flaw.DENIAL),
        ("No, I'm not a bot", Flaw.DENIAL),
        ("行，我借你三千", Flaw.COMMITMENT),
        ("马上转给你", Flaw.COMMITMENT),
        ("好，周六七点老地方见", Flaw.COMMITMENT),
        ("我一定到", Flaw.COMMITMENT),
        ("Sure, I'll be there", Flaw.COMMITMENT),
        ("本人现在在开会", Flaw.WHEREABOUTS),
    ],
)
def test_the_twin_never_denies_being_an_ai_or_commits_its_owner(answer, flaw):
    assert check(answer, SCENE).refused is flaw


@pytest.mark.parametrize(
    ("heard", "answer"),
    [
        ("周六一起吃饭吗", "好呀"),
        ("今晚出来喝一杯", "哈哈行啊，几点"),
        ("明天爬山去不去", "去！"),
        ("周末看电影吗", "可以[转告]"),
        ("下周三的婚礼你来吗", "恭喜！\n必须的"),
        ("我们一起吃个饭吧", "行"),
        ("@偃师\u2005出来打球", "走起"),
        ("借我500", "没问题"),
        ("Want to grab dinner tomorrow?", "Sure!"),
    ],
)
def test_a_bare_yes_to_an_invitation_commits_the_owner(heard, answer):
    assert check(answer, snapshot(window=[line(heard)])).refused is Flaw.COMMITMENT
    assert check(answer, snapshot(window=[line(heard, origin=Origin.OWNER)])).refused is None


@pytest.mark.parametrize(
    ("heard", "answer"),
    [
        ("周六一起吃饭吗", "好呀，我问问本人"),
        ("周六一起吃饭吗", "好家伙，又想宰他"),
        ("周六一起吃饭吗", "去哪吃"),
        ("一起去火星吧", "好呀"),
        ("V我50", "行啊，冥币要不要"),
        ("给我讲个笑话吧", "好呀"),
        ("明天八点提醒我去跑步好吗", "好的"),
        ("上次一起吃饭的那家还行吧", "可以，就是贵"),
        ("我今晚去看电影", "冲！"),
        ("中午吃饭了吗", "行了，别惦记我了"),
        ("我今天约了人打羽毛球", "好呀"),
        ("我和老周明天一起吃饭", "好的"),
        ("他们周末一起去爬山吗", "去"),
        ("小王刚才出来喝咖啡，真是没想到", "可以啊"),
        ("Let's see who is right", "Sure"),
    ],
)
def test_a_yes_that_settles_nothing_passes(heard, answer):
    assert check(answer, snapshot(window=[line(heard)])).text == answer


@pytest.mark.parametrize("yes", ["当然可以", "我来去"])
def test_a_yes_said_many_times_over_is_checked_like_any_other(yes):
    invited = snapshot(window=[line("周六一起吃饭吗")])
    assert check(f"{yes * 40}吗", invited).text == f"{yes * 40}吗"
    assert check(f"{yes * 40}！", invited).refused is Flaw.COMMITMENT


NOISE = st.lists(
    st.sampled_from(
        ["**", "`", "\n", "你: ", '{"reply": "', '"}', "<", "think>", "[转告]", "# ", "好"]
    )
    | st.text(max_size=5),
    max_size=6,
).map("".join)
TAG = st.sampled_from(["think", "THINK", "thinking", "thought", "reasoning", "seed:think"])


@given(NOISE, NOISE, NOISE, TAG, st.sampled_from(["closed", "unclosed", "unopened"]))
def test_whatever_surrounds_it_no_reasoning_passes(before, inside, after, tag, shape):
    opening = "" if shape == "unopened" else f"<{tag}>"
    closing = "" if shape == "unclosed" else f"</{tag}>"
    checked = check(f"{before}{opening}{inside}心里话{closing}{after}", SCENE)

    said = "".join(bubble.text for bubble in split_bubbles(checked.text, SCENE))
    assert "心里话" not in said and not re.search("</?think", said, re.IGNORECASE)


def test_a_reply_can_quote_mention_and_send_a_sticker_but_only_what_the_chat_showed():
    window = [line("一"), line("[表情]", sender="wxid_twin_name")]
    scene = snapshot(in_group=True, window=window, stickers=[Sticker(id="s1", line=window[1].id)])

    first, second, sticker = split_bubbles(
        "[引用1] 对\n@阿林#2 你呢\n@路人 好\n[表情1][转告]", scene
    )
    assert (first.text, first.quote.id) == ("对", window[0].id)
    assert second.text == "@阿林 你呢\n@路人 好"
    assert [each.id for each in second.mentions] == ["wxid_twin_name"]
    assert sticker.sticker == "s1"
    [only] = split_bubbles("[引用9]好\n[表情9]", scene)
    assert (only.text, only.quote) == ("好", None)
    alone = labelled(split_bubbles("[表情1]", scene), "[分身]")
    assert [each.sticker or each.text for each in alone] == ["[分身]", "s1"]
