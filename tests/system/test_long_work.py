"""Import, the report, distilling, trials and a reload of the settings, through the API alone."""

import asyncio
import contextlib
import json
from pathlib import Path

import psutil
import pytest
import pytest_asyncio

from bench.twin import made_up
from yanshi_testkit.fakes.gewe import FRIEND, callback
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.running.product import ADMIN_TOKEN, running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")
CASES = Path(__file__).parents[1] / "cases" / "exports"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
MAIN, OWNER = "/accounts/main", "wxid_the_owner"
ROLES = {"memory": {"model": "memory"}, "review": {"model": "review"}}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def product(tmp_path_factory):
    folder, temp = tmp_path_factory.mktemp("long_work"), tmp_path_factory.mktemp("temp")
    settings = {"models": ROLES, "accounts": {"main": {"owner_ids": [OWNER]}}}
    async with running(folder, settings=settings, env={"TMPDIR": str(temp)}) as product:
        yield product
        assert list(temp.iterdir()) == []


async def steps(product, path, **request):
    answer = (await product.api.post(path, **request)).raise_for_status()
    return [json.loads(line) for line in answer.content.splitlines()]


async def result(product, path, **request):
    last = (await steps(product, path, **request))[-1]
    assert "result" in last, last
    return last["result"]


def workers(product):
    found = []
    for each in product.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [each] * ("streamed_task_child" in str(each.cmdline()))
    return found


async def test_an_upload_of_every_format_gives_its_counts_and_names_each_files_fault(product):
    files = [("file", (name, (CASES / name).read_bytes())) for name in EXPECTED]
    pasted = (CASES / "wechat_copied_private.txt").read_text(encoding="utf-8")
    files += [
        ("file", ("saved again.txt", ("\ufeff" + pasted.replace("\n", "\r\n")).encode())),
        ("file", ("国标.txt", pasted.encode("gb18030"))),
        ("file", ("photo.txt", b"\xff\xd8\xff\xe0")),
        ("file", ("cut.json", (CASES / "weflow_group.json").read_bytes()[:4000])),
        ("file", ("notes.txt", b"buy milk")),
        ("file", ("users.json", b"{}")),
    ]
    path = "/accounts/sandbox/uploads/import"
    *progress, last = await steps(product, path, files=files, params={"me": "阿岚"})

    fared = {each["file"]: each for each in last["result"]["files"]}
    assert {step["stage"] for step in progress if step} >= {"reading", "archiving"}
    copies = [fared[name] for name in ("wechat_copied_private.txt", "saved again.txt", "国标.txt")]
    lines = EXPECTED["wechat_copied_private.txt"]["messages"]
    assert sorted(each["added"] for each in copies) == [0, 0, lines]
    assert {each["added"] + each["known"] for each in copies} == {lines}
    causes = {name: each["refusal"]["cause"] for name, each in fared.items() if each["refusal"]}
    assert causes == {"photo.txt": "encoding", "cut.json": "cut_off", "notes.txt": "format"}
    for name, case in EXPECTED.items():
        assert fared[name]["added"] + fared[name]["known"] == case["messages"], name


async def test_the_report_of_an_upload_asks_who_the_owner_is_and_keeps_nothing(product):
    files = {"file": (CASES / "wechat_own_group.zip").read_bytes()}
    asked = await result(product, f"{MAIN}/uploads/report", files=files)
    refusal = asked["files"][0]["refusal"]
    assert asked["html"] is None and {"id": "", "name": "阿岚", "lines": 10} in refusal["senders"]

    made = await result(product, f"{MAIN}/uploads/report", files=files, params={"me": "阿岚"})
    assert "豆豆" in made["html"]
    assert not await product.items(f"{MAIN}/messages")


async def test_an_uploaded_csv_takes_its_names_from_the_list_beside_it(product):
    users = json.dumps({"wxid_p7demo1dou12": {"nickname": "名单里的名字"}})
    files = [("file", ("users.json", users.encode()))]
    files += [("file", ("group.csv", (CASES / "pywxdump_group.csv").read_bytes()))]
    assert "名单里的名字" in (await result(product, f"{MAIN}/uploads/report", files=files))["html"]


async def test_an_upload_that_is_too_large_or_no_upload_is_refused_at_once(product):
    reader, writer = await asyncio.open_connection("127.0.0.1", product.port)
    writer.write(
        f"POST /api/v1{MAIN}/uploads/import HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {ADMIN_TOKEN}\r\nContent-Length: {5 * 2**30}\r\n\r\n".encode()
    )
    assert b"413" in await reader.readline()
    writer.close()
    refused = await product.api.post(f"{MAIN}/uploads/import", json={})
    assert refused.status_code == 400 and "multipart" in refused.text


async def test_distilling_sends_what_it_offered_with_only_memories_of_the_owners_words(product):
    model, off = product.model, "wxid_off"
    await product.go_live(FRIEND, mode="listen")
    await product.go_live("7@chatroom", mode="listen")
    said = [(OWNER, "我周末总去爬山"), (FRIEND, "他其实怕黑"), (OWNER, "我喜欢做饭")]
    for sender, text in said:
        await product.hook(callback(text, chat="7@chatroom", sender=sender))
    await product.settled()
    proposed = {"爱爬山": [1], "怕黑": [2], "爱做饭": [3]}
    model.answers["memory"] = {
        "memories": [{"about": "p1", "text": t, "evidence": e} for t, e in proposed.items()]
    }
    model.answers["review"] = lambda asked: {"approve": "爱做饭" not in asked.text, "reason": "x"}

    async def is_learnt():
        await product.api.post(f"{MAIN}/learning", json={"chat": "7@chatroom"})
        return len(await product.items(f"{MAIN}/memories")) >= 2

    await eventually(is_learnt)
    lines = [(FRIEND, f"好嘞第{n}回") for n in range(10)] + [(off, "只在关着的聊天里")]
    items = [
        {"id": f"d{n}", "chat": chat, "sender": OWNER, "text": text, "from_me": True}
        | {"at": f"2023-06-01T{n:02}:00:00+08:00"}
        for n, (chat, text) in enumerate(lines)
    ]
    (await product.api.post(f"{MAIN}/messages", json={"items": items})).raise_for_status()
    await product.settled()
    model.reset()

    ground = await result(product, f"{MAIN}/distil/groundwork", json={})
    without, with_off = ground["offers"]
    assert model.requests == [] and (without["off_chats"], with_off["off_chats"]) == (0, 1)
    assert set(with_off["material"]["lines"]) - set(without["material"]["lines"]) == {lines[-1][1]}
    assert without["material"]["memories"] == ["爱爬山"]

    model.answers["memory"] = {"claims": [{"text": "你爽快", "evidence": [1, 2]}]}
    model.answers["review"] = {"verdicts": [{"n": 1, "supported": True, "private": False}]}
    ask = {"draft": ground["draft"], "material": without["material"]}
    distilled = (await product.api.post(f"{MAIN}/distil/character", json=ask)).json()
    sent = json.loads(model.asked("memory")[0].messages[-1]["content"])["lines"]
    assert list(sent.values()) == [*without["material"]["lines"], "爱爬山"]
    assert distilled["draft"]["prompt"].endswith("\n你爽快")


async def test_the_model_check_names_a_failure_and_shows_no_key(product):
    product.model.reset()
    assert (await product.api.post("/models/check")).json()["reply"] == ["好呀"]
    product.model.answers["check"] = "看起来没问题"
    assert "check" in (await product.api.post("/models/check")).json()["reply_failure"]
    product.model.answers["judge"] = Response(401, {"error": {"message": "Incorrect API key"}})
    assert "refused the key" in (await product.api.post("/models/check")).json()["judge_failure"]
    assert product.model.api_key not in str(await product.get("/models"))


@pytest.mark.thorough
@pytest.mark.parametrize("split", [False, True])
async def test_work_ends_with_its_caller_and_a_killed_worker_is_named(tmp_path, split):
    made_up.write_csv(tmp_path / "big.csv", 60_000)
    upload = {"files": {"file": (tmp_path / "big.csv").read_bytes()}}
    async with running(tmp_path, split=split) as product:
        async with product.api.stream("POST", f"{MAIN}/uploads/import", **upload) as answer:
            async for line in answer.aiter_lines():
                assert "reading" in line and workers(product)
                break
        await eventually(lambda: not workers(product), 5)
        assert (await product.get("/audit"))["archived"] < 60_000

        async with product.api.stream("POST", f"{MAIN}/uploads/import", **upload) as answer:
            lines = answer.aiter_lines()
            await anext(lines)
            workers(product)[0].kill()
            assert "ended with code" in [line async for line in lines][-1]

        [file] = (await result(product, f"{MAIN}/uploads/import", **upload))["files"]
        assert file["added"] + file["known"] == 60_000
        assert "60,000" in (await result(product, f"{MAIN}/report", json={}))["html"]


@pytest.mark.thorough
@pytest.mark.parametrize("split", [False, True])
async def test_an_edited_settings_file_is_taken_up_and_a_bad_one_changes_nothing(tmp_path, split):
    async def reload():
        return (await product.api.post("/settings/reload")).json()

    async def plays(model):
        return await product.ready() and (await product.get("/models"))["roles"]["judge"] == model

    async with running(tmp_path, split=split) as product:
        assert await reload() == {"restarting": False}
        product.configure({"modles": {}})
        assert "Did you mean models?" in (await reload())["detail"]
        product.configure({"modles": None, "host": "localhost"})
        assert "host has changed" in (await reload())["detail"]

        product.configure({"host": None, "models": {"judge": {"model": "other"}}})
        assert await reload() == {"restarting": True}
        await eventually(lambda: product.log().count("Yanshi is running") == 2, 90)
        await eventually(lambda: plays("other"))
        if not split:
            product.configure({"accounts": {"main": {"token": None}}})
            await reload()
            await eventually(lambda: product.log().count("Yanshi is running") == 3, 90)
            assert "accounts.main.token is missing" in (await reload())["detail"]
        await product.wait_until_ready()
        await product.go_live(FRIEND)
        await product.hook(callback("在吗"))
        await eventually(lambda: product.gewe.texts() == ["好呀"])
        assert await product.stop() == 0
