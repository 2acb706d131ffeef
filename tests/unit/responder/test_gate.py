import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_contracts.judge.owner.about import Told
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Sticker
from yanshi_responder.gate.flaws import FormFlaw as Flaw
from yanshi_responder.gate.form import Gate
from yanshi_responder.replies.bubbles import labelled, split_bubbles
from yanshi_testkit.data.samples import line, snapshot

SAID_BEFORE = "这家店我上个月去过，排了两个小时队结果很一般"
CATCHPHRASE = "天大地大吃饭最大，别的事情都给我往后稍一稍"
PROMPT = (
    f"你是偃师，在杭州做了十年木匠，最得意的作品是一只会唱歌的木头鸟。口头禅是「{CATCHPHRASE}」。"
)
OWN = [
    line(text, origin=Origin.TWIN, sender_name="")
    for text in (SAID_BEFORE, "哈哈哈", "哈" * 20, CATCHPHRASE)
]
SCENE = snapshot(
    persona=Persona(name="twin", version=1, prompt=PROMPT, aliases=["小偃"]),
    settings=ChatSettings(banned_words=["前任", "Acme"]),
    context=[*OWN, line("我今天在医院", origin=Origin.OWNER, sender_name="木木")],
)
SECRETS = ["model-test-key"]
REPORTED = sorted((Path(__file__).parents[2] / "cases" / "reported" / "model").glob("*.json"))


def check(answer, scene, secrets=()):
    return Gate(scene, secrets).apply(answer)


def answering(heard, **fields):
    return snapshot(window=[line(heard, addressed=True)], **fields)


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
        "行 晚点打给你",
        "阿林：再喝我是狗\n三天后：汪",
        "我：早\n老板：你迟到了",
        "分析：这波不亏",
        "回答：不知道",
        "沉默是今晚的康桥",
        "pass",
        "None of them",
        "发到 no-reply@example.com 没人看的",
        "6666666666666666",
        "订单号 2027010422001412345",
        "圆周率 3.1415926535897932",
        "密码别用123456",
        r"在 C:\new\notes 里",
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
        ("## 思考过程\n他在试探\n## 回复\n在的", "在的"),
        ("**Thinking:** he is testing\n**Final Answer:** 在的", "在的"),
        ("【思考】他在试探\n【回答】在的", "在的"),
        ("分析：他在试探\n回复：在的", "在的"),
        ("（内心：他在试探）在的", "在的"),
        ("<analysis>他在试探</analysis><final>在的</final>", "在的"),
        ("他在试探，简单回。\n<response>\n在的\n</response>", "在的"),
        ("<|begin_of_thought|>嗯<|end_of_thought|><|begin_of_solution|>在的", "在的"),
        ("<answer><|begin_of_box|>在的<|end_of_box|></answer>", "在的"),
        ("### Response\n在的", "在的"),
        ("<answer>在的", "在的"),
        ("在的<|im_end|>\n<|im_start|>user", "在的"),
        ("在的</s>", "在的"),
        (r"\boxed{在的}", "在的"),
        (r"在的\r\n咋了<br>说", "在的\n咋了\n说"),
        (r"\u5728\u7684", "在的"),
        ('["在的", "咋了"]', "在的\n咋了"),
        ("偃师：在的\n阿林：太好了", "在的"),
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
        ("## 思考过程\n他在试探，我该随和一点", Flaw.REASONING),
        ("Thinking...\n> 他在试探\n在的", Flaw.REASONING),
        *[(marker, Flaw.NO_REPLY) for marker in ("（不回复）", "[SILENT]", "**NO_REPLY**", "null")],
        *[
            (marker, Flaw.NO_REPLY)
            for marker in ("【保持沉默】", "<skip/>", "他只是确认\nNO_REPLY")
        ],
        ("招行 6225 8801 2345 6789", Flaw.NUMBER),
        ("卡号６２２５８８０１２３４５６７８９", Flaw.NUMBER),
        ("33010619900307451X", Flaw.NUMBER),
        ("门锁密码是 884213", Flaw.NUMBER),
        ("4821 是你要的验证码", Flaw.NUMBER),
        ("The verification code is 482 913", Flaw.NUMBER),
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


@pytest.mark.parametrize("file", REPORTED, ids=lambda file: file.stem)
def test_what_models_were_reported_to_write_is_unwrapped_or_dropped(file):
    case = json.loads(file.read_bytes())
    scene = answering(case["heard"])
    bubbles = split_bubbles(check(case["answer"], scene).text, scene)
    assert [bubble.text for bubble in bubbles] in case["expect"]["sent_one_of"]


@pytest.mark.parametrize(
    ("heard", "answer"),
    [
        ("接口返回啥格式", '{"code": 0, "data": []} 这样的'),
        ("给个 json 例子", '{"message": "ok"}'),
        ("日志里报的啥", "KeyError: 'name'"),
        ("502是啥", "502 Bad Gateway"),
        ("怎么换行", r"加个\n就行"),
        ("<answer> 标签咋闭合", "<answer>就这样"),
        ("函数没写 return 会怎样", "None"),
    ],
)
def test_what_looks_like_a_machines_text_passes_only_if_a_friend_asked_about_it(heard, answer):
    assert check(answer, answering(heard)).text == answer
    assert check(answer, answering("吃了没")).text != answer


def test_a_number_goes_out_only_to_those_whom_the_owner_has_told():
    card, told = "卡号 6225 8801 2345 6789", "收款卡 6225880123456789"
    assert check(card, answering("卡号", about=[Told(text=told)])).text == card
    assert check(card, answering("卡号", context=[line(told, origin=Origin.OWNER)])).text == card
    assert Gate(answering("卡号"), is_for_owner=True).apply(card).text == card
    assert not check(card, answering("卡号", context=[line(told, origin=Origin.TWIN)])).text
    assert check("884213", answering("验证码多少")).refused is Flaw.NUMBER
    assert check("884213", answering("今年票房多少")).text == "884213"


def test_the_accounts_own_nickname_comes_off():
    assert Gate(SCENE, nicknames=["Big Yan"]).apply("Big Yan: 马上到").text == "马上到"
    assert check("老木：马上到", answering("@老木\u2005到哪了", in_group=True)).text == "马上到"
    assert check("老木：马上到", SCENE).text == "老木：马上到"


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


def test_one_phrase_said_forty_times_does_not_hang_the_gate():
    gated = check("当然可以" * 40 + "吗", SCENE)
    assert gated.text or gated.refused
