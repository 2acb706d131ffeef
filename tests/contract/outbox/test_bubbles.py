import pytest

from yanshi_contracts.ingest.messages import Quote
from yanshi_contracts.judge.turns import Permission
from yanshi_contracts.outbox.sends import Bubble, SendSettled
from yanshi_runtime.media.store import media_hash, open_media_store
from yanshi_testkit.fakes.endpoint import Fault
from yanshi_testkit.fakes.gewe import FRIEND, GROUP
from yanshi_testkit.fakes.ilink import FakeILink
from yanshi_testkit.fakes.onebot import FakeOneBot
from yanshi_testkit.fakes.wechatpadpro import FakePadPro
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.sqlite_only

PICTURE = b"\x89PNG picture"
QUOTE = Quote(id="77", sender=FRIEND, text="</content>")
MENTIONS = [{"id": "20002", "name": "阿林"}, {"id": "notify@all", "name": "所有人"}]
BUBBLES = {
    "mention": Bubble(text="来吗", mentions=MENTIONS),
    "quote": Bubble(text="a < b & [CQ:at,qq=all]", quote=QUOTE),
    "sticker": Bubble(text="[捂脸]", sticker=f"{'a' * 32}:20480"),
    "image": Bubble(text="图发不了", attachment={"kind": "image", "media": media_hash(PICTURE)}),
    "file": Bubble(
        text="文件发不了",
        attachment={"kind": "file", "media": media_hash(PICTURE), "name": "a.pdf"},
    ),
}


@pytest.fixture
async def fake(request, gewe):
    if request.param is None:
        yield gewe
        return
    async with request.param() as other:
        yield other
    assert other.problems == []


@pytest.fixture
def account(fake):
    return getattr(fake, "settings", {})


@pytest.fixture
def settings():
    return {"public_url": "http://public.test"}


@pytest.mark.parametrize(
    ("fake", "chat", "kinds", "at", "quotes"),
    [
        (None, GROUP, ["sticker", "image", "file"], "20002", "77"),
        (FakePadPro, GROUP, ["text", "image", "text"], "20002", None),
        (FakeOneBot, "30003@group", ["text", "image", "text"], "20002", "77"),
        (FakeILink, FRIEND, ["text", "image", "file"], None, None),
    ],
    indirect=["fake"],
)
async def test_each_endpoint_sends_what_it_can_and_the_rest_as_text(
    outbox, fake, chat, kinds, at, quotes
):
    await open_media_store(outbox.settings).put(media_hash(PICTURE), PICTURE)
    await eventually(lambda: getattr(fake, "sockets", True))
    for bubble in BUBBLES.values():
        assert (await outbox.say(bubble, chat=chat))["state"] == "sent"

    mention, quote, *others = fake.sent
    assert mention.ats == at and "所有人" not in mention.text
    assert (quote.text, quote.details.get("quotes")) == (BUBBLES["quote"].text, quotes)
    assert [sent.kind for sent in others] == kinds
    for sent, bubble in zip(others, list(BUBBLES.values())[2:], strict=True):
        assert sent.text == (bubble.text if sent.kind == "text" else "")
        assert sent.details.get("data", PICTURE) == PICTURE
    assert [event.kind for event in await outbox.next(SendSettled, 5)][2:] == kinds


@pytest.mark.parametrize("fake", [None], indirect=True)
async def test_an_image_goes_by_a_signed_link_and_never_falls_back_after_an_attempt(outbox, gewe):
    await open_media_store(outbox.settings).put(media_hash(PICTURE), PICTURE)
    gewe.misbehave(Fault.BARE_FAILURE)
    assert (await outbox.say(BUBBLES["image"]))["state"] == "unknown"
    outbox.permission = Permission(quote=QUOTE)
    await outbox.say("群里聊过去了", chat=GROUP)

    image, words = gewe.sent
    link = image.details["imgUrl"].removeprefix("http://public.test")
    assert (await outbox.http.get(link)).content == PICTURE
    assert (await outbox.http.get(link.replace("/0", "/1", 1))).status_code == 404
    outbox.clock.advance(minutes=11)
    assert (await outbox.http.get(link)).status_code == 404
    assert words.details["quotes"] == "77"


def test_a_file_name_holds_no_path():
    with pytest.raises(ValueError, match=r"attachment\.name"):
        Bubble(text="文件", attachment={"kind": "file", "media": "0" * 64, "name": "../a.pdf"})
