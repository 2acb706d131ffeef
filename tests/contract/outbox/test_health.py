import pytest

from yanshi_contracts.ingest.contacts import NamesWanted
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.endpoints import EndpointSignalled
from yanshi_testkit.data.samples import finished
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.recorder import Recorder
from yanshi_testkit.fakes.server import Response
from yanshi_testkit.waiting import eventually

MAIN = "/accounts/main"
NEW_ACCOUNT = {"endpoint": "gewe", "base_url": "http://unused.invalid", "token": "new"}


def human(**limits):
    account = {"pacing": "human", "owner_chat": "main/filehelper"}
    return pytest.mark.parametrize("account", [account | {"limits": {"quiet_hours": "", **limits}}])


def signal(outbox, name):
    return EndpointSignalled(account="main", signal=name, at=outbox.clock.now())


@pytest.mark.sqlite_only
async def test_offline_holds_sends_until_they_expire_or_it_is_back_and_alerts_once(outbox, gewe):
    gewe.online = False
    await outbox.publish(signal(outbox, "offline"), signal(outbox, "offline"))
    await outbox.publish(finished("等到过期"))
    await eventually(lambda: gewe.called("login/checkOnline"))
    assert (await outbox.get(f"{MAIN}/status"))["online"] is False
    outbox.clock.advance(minutes=6)
    await outbox.settled()
    gewe.online = True
    await outbox.say("回来了")

    assert await outbox.states() == ["failed", "sent"]
    assert (gewe.texts(), gewe.refused) == (["回来了"], [])
    assert await outbox.causes() == ["offline"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("settings", [{"accounts": {"new": NEW_ACCOUNT}}])
async def test_an_account_that_was_never_logged_in_raises_no_alert(outbox):
    status = await outbox.get("/accounts/new/status", check=True)
    assert (status["online"], status["has_login"]) == (False, False)
    assert await outbox.items("/accounts/new/alerts") == []


@pytest.mark.sqlite_only
async def test_sends_that_fail_as_offline_outweigh_an_online_check_that_says_yes(outbox, gewe):
    gewe.misbehave(Fault.OFFLINE, times=1000)
    await outbox.publish(finished("一"))
    await eventually(outbox.causes)
    status = await outbox.get(f"{MAIN}/status", check=True)
    assert (gewe.online, status["online"], status["problem"]) == (
        True,
        False,
        "the account is offline",
    )

    gewe.behave()
    await outbox.settled()
    assert (await outbox.get(f"{MAIN}/status"))["online"] is True


@pytest.mark.sqlite_only
async def test_an_endpoint_that_knows_only_how_to_send_counts_as_online(outbox, gewe):
    for answer in (Response(404), Response(body={"ret": 200})):
        gewe.answers = dict.fromkeys(gewe.answers, lambda _, answer=answer: answer)
        gewe.calls.clear()
        await outbox.publish(NamesWanted(account="main", chat=str(answer.status), changed=False))
        await eventually(
            lambda: (
                outbox.clock.advance(minutes=1)
                or (gewe.called("login/checkOnline") and gewe.called("contacts/getBriefInfo"))
            )
        )
        assert (await outbox.say("在的"))["state"] == "sent"

    assert await outbox.causes() == []
    assert (await outbox.get("/backlog"))["violations"] == []


@pytest.fixture
async def phone():
    async with Recorder() as service:
        yield service


@pytest.mark.sqlite_only
async def test_an_alert_of_an_inbox_item_is_not_current_beside_that_item(outbox):
    alert = {"account": "main", "at": outbox.clock.now(), "title": "有事"}
    await outbox.publish(*(OwnerAlerted(**alert, cause=each) for each in ("inbox:6:1", "no_money")))

    async def are_both_stored():
        return len(await outbox.items(f"{MAIN}/alerts")) == 2

    await eventually(are_both_stored)
    [current] = await outbox.items(f"{MAIN}/alerts", current=True)
    assert current["cause"] == "no_money"


class TestWithAnAddress:
    @pytest.fixture
    def settings(self, phone):
        return {"alert_urls": [phone.url.replace("http", "json", 1)]}

    @pytest.mark.sqlite_only
    async def test_the_owner_is_alerted_through_apprise_once_for_a_cause(self, outbox, phone):
        alert = {"account": "main", "cause": "call_owner:1", "at": outbox.clock.now()}
        await outbox.publish(*(OwnerAlerted(**alert, title="阿林找你", body=b) for b in "一二"))

        async def outcomes():
            return [each["outcome"] for each in await outbox.items(f"{MAIN}/alerts")] == ["sent"]

        await eventually(outcomes)
        assert [(r.json()["title"], r.json()["message"]) for r in phone.requests] == [
            ("阿林找你", "一")
        ]


@human(per_minute=2, per_day=3)
async def test_the_caps_hold_across_restarts_and_replicas(outbox, gewe, database):
    times = []
    gewe.on_sent = lambda _: times.append(outbox.clock.now())
    await outbox.say("一", "二")
    if database == "sqlite":
        await outbox.stop()
    await outbox.start()
    await outbox.say("三")
    fourth = await outbox.say("四")
    await outbox.say("主人的聊天不算", chat="filehelper")

    assert (times[2] - times[0]).total_seconds() > 55
    assert fourth["state"] == "failed" and "cap for the day" in fourth["reason"]
    assert gewe.texts() == ["一", "二", "三", "主人的聊天不算"]
    assert await outbox.causes() == ["cap"]


@pytest.mark.sqlite_only
@human(per_day=9)
async def test_one_chat_cannot_spend_the_day_nor_can_the_owners(outbox, gewe):
    await outbox.say("一", "二", "三", chat="filehelper")
    await outbox.say("一", "二", "三")
    assert "its share" in (await outbox.say("四"))["reason"]
    await outbox.say("一", "二", "三", chat="wxid_pest")
    assert (await outbox.say("妈，我在", chat="wxid_mum"))["state"] == "sent"
    assert await outbox.causes() == ["share"]


@pytest.mark.sqlite_only
@human(per_minute=1)
async def test_the_owners_chat_does_not_wait_for_the_minute_that_others_filled(outbox, gewe):
    times = []
    gewe.on_sent = lambda _: times.append(outbox.clock.now())
    await outbox.say("一")
    await outbox.say("给主人", chat="filehelper")
    assert (times[1] - times[0]).total_seconds() < 50


@pytest.mark.sqlite_only
@human(per_minute=1)
async def test_a_clock_that_steps_either_way_mutes_nothing(outbox, gewe):
    for hours in (0, -1, 24, -24, -24 * 365, 24 * 365):
        outbox.clock.advance(hours=hours)
        assert (await outbox.say("在的"))["state"] == "sent", hours

    await outbox.publish(finished("打字时钟被拨回", opened_at=outbox.clock.now()))
    await outbox.stop()
    outbox.clock.advance(days=-1)
    await outbox.start()
    await eventually(lambda: outbox.clock.advance(seconds=2) or len(gewe.texts()) == 7)


@pytest.mark.sqlite_only
@human()
async def test_a_clock_that_steps_back_neither_stretches_a_guard_nor_revives_it(outbox, gewe):
    for _ in ("scanned", "done"):
        await outbox.api.post(f"{MAIN}/login/check", json={"ticket": "u1"})
    await outbox.publish(signal(outbox, "risk"))
    outbox.clock.advance(days=-365)
    assert "risk control" in (await outbox.say("一"))["reason"]
    outbox.clock.advance(hours=12)
    assert "48 hours" in (await outbox.say("二", unprompted=True))["reason"]
    outbox.clock.advance(hours=36)
    await outbox.say("三", unprompted=True)
    await outbox.stop()
    outbox.clock.advance(days=-365)
    await outbox.start()
    await outbox.say("四", unprompted=True)

    assert gewe.texts() == ["三", "四"]


@pytest.mark.sqlite_only
@human()
async def test_the_breaker_stops_the_account_until_the_owner_lifts_it(outbox, gewe):
    gewe.misbehave(Fault.BARE_FAILURE, times=3)
    for text in "一二三":
        await outbox.say(text)
    await outbox.stop()
    await outbox.start()
    assert "risk control" in (await outbox.say("四"))["reason"]
    await outbox.api.post(f"{MAIN}/resume")
    replayed = signal(outbox, "risk")
    outbox.clock.advance(hours=1)
    await outbox.publish(replayed)
    await outbox.say("五")
    await outbox.publish(signal(outbox, "risk"))
    await outbox.say("六")

    assert gewe.texts() == list("一二三五")
    assert await outbox.causes() == ["risk", "risk"]


@pytest.mark.sqlite_only
@human()
async def test_a_new_login_only_answers_for_48_hours(outbox, gewe):
    for _ in ("scanned", "done"):
        await outbox.api.post(f"{MAIN}/login/check", json={"ticket": "u1"})
    assert "48 hours" in (await outbox.say("早安", unprompted=True))["reason"]
    await outbox.say("在的")
    outbox.clock.advance(hours=48)
    await outbox.say("晚安", unprompted=True)

    assert gewe.texts() == ["在的", "晚安"]


@pytest.mark.sqlite_only
async def test_a_callback_that_cannot_be_registered_is_explained(outbox, gewe):
    refused = await outbox.api.post(f"{MAIN}/callback")
    assert "public_url is not set" in refused.json()["detail"]

    await outbox.stop()
    outbox.settings = outbox.settings.model_copy(update={"public_url": Recorder().url})
    await outbox.start()
    unreachable = await outbox.api.post(f"{MAIN}/callback")
    assert "could not reach public_url" in unreachable.json()["detail"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("account", [{"device": "mac", "region_id": "330000"}])
async def test_a_login_as_a_mac_lets_gewe_pass_the_slider(outbox, gewe):
    gewe.online = False
    await outbox.api.post(f"{MAIN}/login", json={})
    await outbox.api.post(f"{MAIN}/login/check", json={"ticket": "u1"})
    [asked], [checked] = gewe.called("login/getLoginQrCode"), gewe.called("login/checkLogin")
    assert (asked["type"], checked["autoSliding"]) == ("mac", True)
