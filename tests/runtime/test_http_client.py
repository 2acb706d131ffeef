import asyncio
import gzip
import zlib

import httpx2
import pytest

from yanshi_runtime.errors import BadInput
from yanshi_runtime.http.auth import read_body
from yanshi_runtime.http.client import AnswerTooLarge, http_client
from yanshi_runtime.http.slow_bodies import BodyDeadline
from yanshi_testkit.fakes.server import NoResponse, Response, Server


class SetsACookie(Server):
    def __init__(self):
        super().__init__()
        self.cookies = []

    def handle(self, request):
        self.cookies.append(request.headers.get("cookie"))
        return Response(headers={"Set-Cookie": "login=first-account"})


async def test_a_cookie_from_one_call_never_goes_out_with_the_next():
    async with SetsACookie() as server, http_client() as client:
        answers = [await client.get(server.url) for _ in range(2)]

    assert [answer.headers["set-cookie"] for answer in answers] == ["login=first-account"] * 2
    assert server.cookies == [None, None]


class Answers(Server):
    def __init__(self, answer):
        super().__init__()
        self.answer = answer

    def handle(self, request):
        return self.answer


def packed(data, encoding="gzip"):
    return Response(body=data, headers={"content-encoding": encoding})


@pytest.mark.parametrize(
    "answer",
    [
        Response(body=b"a" * 1001),
        Response(500, b"a" * 1001),
        packed(gzip.compress(b"a" * 100_000)),
        packed(zlib.compress(b"a" * 100_000), "deflate"),
        packed(gzip.compress(b"a") + bytes(1001)),
    ],
    ids=["plain", "an error", "gzip", "deflate", "padding that unpacks to nothing"],
)
async def test_an_answer_over_the_limit_is_refused_packed_or_not(answer):
    async with Answers(answer) as server, http_client(max_bytes=1000) as client:
        with pytest.raises(AnswerTooLarge):
            await client.get(server.url)
        server.answer = packed(gzip.compress(b"a" * 1000))
        assert (await client.get(server.url)).content == b"a" * 1000


async def test_an_answer_packed_twice_is_refused():
    twice = packed(gzip.compress(gzip.compress(b"a")), "gzip, gzip")
    async with Answers(twice) as server, http_client() as client:
        with pytest.raises(httpx2.DecodingError):
            await client.get(server.url)


@pytest.mark.parametrize(
    "answer", [NoResponse.HANG, Response(body=b"a", headers={"content-length": "2"})]
)
async def test_an_answer_that_never_begins_or_never_ends_has_a_deadline(answer):
    async with Answers(answer) as server, http_client(within_s=0.05) as client:
        with pytest.raises(httpx2.ReadTimeout):
            await client.get(server.url)


async def test_a_request_whose_body_stalls_is_refused(monkeypatch):
    monkeypatch.setattr("yanshi_runtime.http.slow_bodies._FIRST_WAIT_S", 0.05)

    async def read_all(scope, receive, send):
        await read_body(scope, receive)

    async def trickle():
        await asyncio.sleep(0.01)
        return {"type": "http.request", "body": b"a", "more_body": True}

    with pytest.raises(BadInput, match="too slowly"):
        await BodyDeadline(read_all)({"headers": []}, trickle, None)


async def test_a_connection_that_is_reset_as_it_opens_is_a_failure_to_connect(gewe, monkeypatch):
    # What uvloop gives for such a connection.
    monkeypatch.setattr("anyio._backends._asyncio.SocketStream._raw_socket", None)
    async with http_client() as client:
        with pytest.raises(httpx2.ConnectError, match="reset as it opened"):
            await client.get(gewe.base_url)
