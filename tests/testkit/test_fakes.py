import asyncio

import httpx2
import openai
import pytest

from yanshi_testkit.fakes.gewe import APP_ID, DOUBTS, FRIEND, REFUSALS, FakeGewe
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.waiting import eventually

TEXT = {"appId": APP_ID, "toWxid": FRIEND, "content": "在的"}


@pytest.fixture
async def gewe():
    async with FakeGewe() as gewe:
        yield gewe


async def post(gewe, body=TEXT, timeout=30):
    async with httpx2.AsyncClient(trust_env=False, timeout=timeout) as client:
        url = f"{gewe.base_url}/message/postText"
        return await client.post(url, json=body, headers={"X-GEWE-TOKEN": gewe.token})


async def test_a_send_is_logged_under_the_id_that_it_was_given(gewe):
    answer = await post(gewe)
    [sent] = gewe.sent
    assert (sent.chat, sent.text) == (FRIEND, "在的")
    assert sent.id == str(answer.json()["data"]["newMsgId"])


async def test_a_request_that_gewe_would_not_understand_is_a_problem(gewe):
    await post(gewe, TEXT | {"ats": [FRIEND]})
    assert gewe.problems and not gewe.sent


@pytest.mark.parametrize("fault", [*DOUBTS, *REFUSALS])
async def test_no_fault_gives_a_message_id_and_only_a_refusal_stops_the_message(gewe, fault):
    gewe.misbehave(fault)
    try:
        given = (await post(gewe, timeout=1 if fault == "hang" else 30)).json()["data"]["newMsgId"]
    except (httpx2.TransportError, KeyError, ValueError):
        given = None
    assert not given
    assert len(gewe.sent) == (fault in DOUBTS)


async def test_connections_are_refused_until_it_listens_again(gewe):
    await gewe.stop_listening()
    with pytest.raises(httpx2.ConnectError):
        await post(gewe)
    await gewe.listen()
    assert (await post(gewe)).json()["ret"] == 200


async def test_the_openai_client_hears_each_kind_of_script():
    async with (
        ScriptedModel(reply=lambda asked: asked.text * 2, broke=Response(402, {})) as model,
        openai.AsyncOpenAI(base_url=model.base_url, api_key=model.api_key) as client,
    ):

        async def ask(name):
            messages = [{"role": "user", "content": "哈"}]
            answer = await client.chat.completions.create(model=name, messages=messages)
            return answer.choices[0].message.content

        model.hold()
        held = asyncio.create_task(ask("reply"))
        await eventually(lambda: model.asked("reply"))
        assert not held.done()
        model.release()
        assert await held == "哈哈"
        assert await ask("memory") == '{"memories": []}'
        with pytest.raises(openai.APIStatusError, match="402"):
            await ask("broke")
