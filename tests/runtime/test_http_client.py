from yanshi_runtime.http_client import http_client
from yanshi_testkit.server import Response, Server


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
