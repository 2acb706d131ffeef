"""From an export to a twin, through the commands."""

import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from bench.twin import made_up
from yanshi_contracts.ingest.history import NOTICES
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, callback
from yanshi_testkit.running.product import running
from yanshi_testkit.waiting import eventually

CASES = Path(__file__).parents[1] / "cases" / "exports"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
OWNER = "wxid_the_owner"


async def succeeds(product, *arguments, **options):
    done = await product.run(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


async def test_a_folder_of_every_format_imports_once_and_is_never_answered(tmp_path):
    async with running(tmp_path) as product:
        await product.go_live("*")
        command = ("import", CASES, "--account", "main", "--me", "阿岚")
        total = sum(case["messages"] for case in EXPECTED.values())
        assert f"In all: {total} added, 0 already there" in await succeeds(product, *command)
        assert f"In all: 0 added, {total} already there" in await succeeds(product, *command)
        stored = await product.items("/accounts/main/messages")
        assert sum(m["from_me"] for m in stored) == sum(c["from_me"] for c in EXPECTED.values())
        assert {m["sender"] for m in stored if m["kind"] in NOTICES} == {""}
        await succeeds(product, "report", "--chat", "49676755965@chatroom", "--out", "group.html")
        page = (tmp_path / "group.html").read_text(encoding="utf-8")
        assert "三楼读书会" in page and "林小禾" not in page
        assert (await product.settled())["violations"] == []
        assert product.gewe.sent == [] and product.model.requests == []


async def test_on_a_spare_account_a_groups_text_export_gives_examples_to_that_group_alone(tmp_path):
    spare = {"accounts": {"main": {"owner_ids": [OWNER]}}, "memory": {"daily_tokens": 0}}
    async with running(tmp_path, settings=spare) as product:
        await product.go_live("*")
        at = datetime(2026, 10, 8, 1, 2, 30, tzinfo=UTC)
        live = callback("周六还去不去青石岭", chat=GROUP, sender=FRIEND, name="豆豆", at=at)
        await product.hook(live)
        command = ("import", CASES / "wechat_own_group.zip", "--chat", GROUP)
        asked = await product.run(*command)
        assert asked.returncode == 1 and "--me" in asked.stderr and "10  阿岚" in asked.stderr
        said = await succeeds(product, *command, "--me", "阿岚", "--link-matches")
        assert "22 added, 1 already there" in said
        stored = await product.items("/accounts/main/messages", chat=GROUP)
        senders = Counter(message["sender"] for message in stored)
        assert (senders[OWNER], senders[FRIEND]) == (10, 4)
        await product.settled()

        prompts = {}
        for chat in (GROUP, "999@chatroom", FRIEND):
            await product.hook(callback("你开车吗", chat=chat, sender=FRIEND, mention=True))
            await eventually(lambda chat=chat: product.gewe.texts(chat))
            prompts[chat] = product.model.asked("reply")[-1].text
        assert "你开车吗」 → 本人：「开 能坐四个」" in prompts[GROUP]
        own = [m["text"] for m in stored if m["sender"] == OWNER]
        for chat in ("999@chatroom", FRIEND):
            assert not [text for text in own if text in prompts[chat]]

        (await product.api.delete(f"/accounts/main/people/{FRIEND}")).raise_for_status()
        assert "0 added" in await succeeds(product, *command, "--me", "阿岚")
        found = await product.get("/accounts/main/recall", chat=GROUP, q="要带的东西 登山杖")
        assert "登山杖" not in json.dumps(found, ensure_ascii=False)


async def test_a_live_reply_takes_the_form_of_the_owners_turns_and_its_prefix_stays(tmp_path):
    async with running(tmp_path, settings={"memory": {"daily_tokens": 0}}) as product:
        items = [
            {"id": f"{turn}-{n}", "chat": FRIEND, "sender": OWNER if n else FRIEND}
            | {"text": f"第{turn}回第{n}句", "from_me": bool(n)}
            | {"at": f"2023-06-01T10:{turn:02}:0{n}+08:00"}
            for turn in range(20)
            for n in range(6)
        ]
        await product.api.post("/accounts/main/messages", json={"items": items})
        await product.go_live(FRIEND)
        await product.settled()

        for heard, draft, sent in (
            ("下雨了", "一\n二\n三\n四\n五", 5),
            ("真大", "哈哈，是啊。", 6),
        ):
            product.model.answers["reply"] = draft
            await product.hook(callback(heard, chat=FRIEND, sender=FRIEND))
            await eventually(lambda sent=sent: len(product.gewe.texts(FRIEND)) == sent)

        assert product.gewe.texts(FRIEND) == [*"一二三四五", "哈哈，是啊。"]
        first, second = (asked.text for asked in product.model.asked("reply"))
        shared = first[: first.index("## 场合")]
        assert second.startswith(shared) and shared.count("→ 本人") == 20
        run = (await product.items("/accounts/main/runs"))[0]
        snapshot = (await product.get(f"/accounts/main/runs/{run['id']}"))["snapshot"]
        assert len(snapshot["recalled"]["form"]["lengths"]) == 5


@pytest.mark.thorough
async def test_distilling_is_a_draft_that_heeds_off_chats_and_is_tested_on_what_it_never_saw(
    tmp_path,
):
    models = {"models": {"memory": {"model": "memory"}, "review": {"model": "review"}}}
    async with running(tmp_path, settings=models) as product:
        model = product.model
        made_up.write_json(tmp_path / "export.json", 900)
        secrets = ["门锁密码是 8842", "打我 138 0013 8000"]
        last = [("这句只在最后出现", False), ("压箱底的回答", True)]
        lines = [*((text, True) for text in secrets * 4), *last]
        items = [
            {"id": str(n), "chat": FRIEND, "sender": OWNER if mine else FRIEND, "text": text}
            | {"from_me": mine, "at": f"{2026 if n > 7 else 2023}-06-01T10:0{n}:00+08:00"}
            for n, (text, mine) in enumerate(lines)
        ]
        await product.api.post("/accounts/main/messages", json={"items": items})
        await succeeds(product, "import", "export.json")

        said = await succeeds(product, "persona", "distil", "--yes")
        assert model.requests == [] and "--off-chats" in said
        assert await product.items("/personas") == []
        await succeeds(product, "persona", "import", "yanshi-draft.yaml", "--name", "me")

        texts = ["你爱打趣朋友", "你从不迟到", "你住在梧桐小区", "你总护着林小禾"]
        model.answers["memory"] = {"claims": [{"text": t, "evidence": [1, 2]} for t in texts]}
        verdicts = [{"n": n, "supported": n == 1, "private": False} for n in (1, 2)]
        model.answers["review"] = {"verdicts": verdicts}
        said = await succeeds(product, "persona", "distil", "--yes", "--off-chats", "--accept")
        assert "tokens in" in said and "+  你爱打趣朋友" in said and "version 2" in said
        persona = yaml.safe_dump(await product.get("/personas/me"), allow_unicode=True)
        assert "「哈哈哈」" in persona and [t for t in texts if t in persona] == texts[:1]
        sent = "".join(asked.text for asked in model.requests)
        assert not [text for text in (*secrets, "压箱底") if text in sent + persona]

        await product.settled()
        model.answers["reply"] = lambda asked: (
            "行吧行吧。" if "口头禅" in asked.text else "当然可以！我很乐意帮助你。"
        )
        said = await succeeds(product, "persona", "test", "--yes", "--off-chats")
        assert "you   压箱底的回答" in said and "twin  行吧行吧。\n" in said
        assert "of the way from a bare prompt to you" in said
        assert "Ends in a question" in said and "picks your real answer" in said
        prompts = [asked.text for asked in model.asked("reply")]
        assert len(prompts) > 20 and not any("压箱底" in prompt for prompt in prompts)
        assert sum("这句只在最后出现" in prompt for prompt in prompts) == 2
        assert "压箱底的回答" in (tmp_path / "yanshi-blind-test.html").read_text(encoding="utf-8")

        answers = "阿岚\n嘴硬心软\n别提前任\n在/咋啦\n骂回去\n牛啊\n\n瞎忙\n睡吧\n"
        interview = ("persona", "distil", "new", "--account", "sandbox", "--accept")
        await succeeds(product, *interview, input=answers)
        made = await product.get("/personas/new")
        assert made["aliases"] == ["阿岚"] and "骂回去" in made["examples"]
