"""Who gets in to the console, and what a stranger's words and files can do there."""

import re
from datetime import UTC, datetime, timedelta

import pytest
import pytest_asyncio
from fastapi.routing import iter_route_contexts

from yanshi_console.auth.sessions import Sessions
from yanshi_console.auth.signed_tokens import SIGN_IN, SignedTokens, TokenKind
from yanshi_console.site.app import page_routes
from yanshi_console.site.client import Api
from yanshi_runtime.clock import Clock
from yanshi_testkit.fakes.gewe import FRIEND, image
from yanshi_testkit.running.console import signed_in, text_of
from yanshi_testkit.running.product import ADMIN_TOKEN, running
from yanshi_testkit.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")
TOKENS = SignedTokens(ADMIN_TOKEN)
ROUTES = [(each.path, *each.methods) for each in iter_route_contexts(page_routes().routes)]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(tmp_path_factory):
    settings = {"console_hosts": ["Twin.example"]}
    async with running(tmp_path_factory.mktemp("guard"), settings=settings) as product:
        yield product


@pytest.fixture
def product(shared):
    yield shared
    shared.http.cookies.clear()


def filled(path):
    return re.sub(r"\{\w+(:\w+)?\}", "1", path.replace("{account}", "main"))


def session(product, value):
    return {"Cookie": f"yanshi_session_{product.port}={value}"}


async def test_every_route_needs_the_token_or_a_session(product):
    now = datetime.now(UTC)
    strangers = [
        {},
        {"Authorization": "Bearer wrong"},
        session(
            product, SignedTokens("the token before it was changed").issue(TokenKind.SESSION, now)
        ),
        session(product, TOKENS.issue(TokenKind.SESSION, now - timedelta(days=15))),
        session(product, TOKENS.issue(TokenKind.LINK, now)),
    ]
    assert len(ROUTES) > 20
    for path, method in ROUTES:
        for headers in strangers:
            answer = await product.http.request(method, filled(path), headers=headers)
            assert answer.status_code == 303 and not answer.content, path
            assert answer.headers["location"].startswith(SIGN_IN)

    paths = (await product.get("/openapi.json"))["paths"]
    assert len(paths) > 50
    # A session is for pages alone, so that no other site can borrow it for an API call.
    with_session = session(product, TOKENS.issue(TokenKind.SESSION, now))
    for path, operations in paths.items():
        for method in operations:
            answer = await product.http.request(method, filled(path), headers=with_session)
            assert answer.status_code == 401, path


async def test_every_form_needs_its_own_sessions_token(product):
    own, other = (TOKENS.issue(TokenKind.SESSION, datetime.now(UTC)) for _ in range(2))
    forgeries = [
        ({}, {}),
        ({"_csrf": TOKENS.csrf_token(other)}, {}),
        ({"_csrf": TOKENS.csrf_token(own)}, {"Sec-Fetch-Site": "same-site"}),
    ]
    for path, method in ROUTES:
        for fields, headers in forgeries * (method == "POST"):
            answer = await product.http.post(
                filled(path), data=fields, headers=headers | session(product, own)
            )
            assert answer.status_code == 403, path


async def test_a_link_signs_in_once_with_a_cookie_that_scripts_cannot_read(product):
    printed = re.search(r"http\S+code=\S+", product.log())[0]
    fresh = (await product.run("console")).stdout.strip()
    old = TOKENS.link(product.url, datetime.now(UTC) - timedelta(minutes=31))

    for link, headers in ((printed, {}), (fresh, {"X-Forwarded-Proto": "https"})):
        cookie = (await product.http.get(link, headers=headers)).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie and ADMIN_TOKEN not in cookie
        assert ("Secure" in cookie) == bool(headers)
        product.http.cookies.clear()
    for link in (printed, fresh, old, f"{SIGN_IN}?code=9.9.é"):
        answer = await product.http.get(link)
        assert answer.status_code == 401 and "yanshi console" in text_of(answer)


async def test_pages_answer_only_to_known_host_names(product):
    async def status(path, host, **headers):
        return (await product.http.get(path, headers={"Host": host, **headers})).status_code

    for host in ("localhost:1", "[::1]:8520", "twin.example"):
        assert await status(SIGN_IN, host) == 200
    for host in ("evil.example", "localhost.evil.example", "[broken"):
        assert await status(SIGN_IN, host) == await status("/", host) == 421
    for path in ("/healthz", "/readyz", "/metrics", "/api/v1/pause", "/tools"):
        assert await status(path, "pod.example", Authorization=f"Bearer {ADMIN_TOKEN}") == 200


async def test_a_sign_in_leads_only_to_this_console_and_signing_out_ends_it(product):
    for wanted in ("//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"):
        answer = await product.http.post(
            SIGN_IN, params={"next": wanted}, data={"token": ADMIN_TOKEN}
        )
        assert answer.headers["location"] == "/"
    async with signed_in(product) as console:
        copied = dict(console.http.cookies)
        await console.submit("/tools", "/sign-out")
        assert not console.http.cookies
        console.http.cookies = copied
        assert (await console.http.get("/tools")).url.path == SIGN_IN

    [copy] = copied.values()
    api = Api(None, ADMIN_TOKEN)
    api._http = product.api
    another_replica = Sessions(TOKENS, api, Clock())
    assert not await another_replica.is_active(copy)
    assert await another_replica.is_active(TOKENS.issue(TokenKind.SESSION, Clock().now()))


async def test_stored_media_cannot_run_a_script(product):
    product.gewe.files["art"] = drawing = b"<svg><script>alert(1)</script></svg>"
    await product.go_live(FRIEND, mode="listen")
    await product.settled()
    await product.hook(image("art"))

    async def stored():
        return (await product.items("/accounts/main/messages", chat=FRIEND))[-1]["media"]

    async with signed_in(product) as console:
        answer = await console.http.get(f"/files/{await eventually(stored)}")

    assert answer.content == drawing
    assert answer.headers["content-type"] == "application/octet-stream"
    assert answer.headers["x-content-type-options"] == "nosniff"
    assert answer.headers["content-security-policy"] == "default-src 'none'; sandbox"


async def test_a_bad_request_gets_a_page_that_names_the_cause(product):
    async with signed_in(product) as console:
        for address, status, cause in (
            ("/nowhere", 404, "no page"),
            ("/?account=nobody", 404, "no account named nobody"),
            ("/coach/main/x", 404, "no notes on that chat"),
            ("/memories/none", 404, "no memory"),
            ("/memories?state=odd", 400, "state"),
            ("/memories?q=%00", 400, "NUL"),
            ("/inbox/none", 400, "number"),
            ("/inbox/0", 400, "number"),
            ("/audit?cursor=x", 400, "cursor"),
        ):
            answer = await console.http.get(address)
            assert answer.status_code == status and cause in text_of(answer), address
            assert "script-src 'self';" in answer.headers["content-security-policy"]
        answer = await console.submit("/", "/pause", paused="x" * 3_000_000)
        assert answer.status_code == 413


async def test_wrong_tokens_are_throttled_and_never_logged(tmp_path):
    async with running(tmp_path) as product:
        guesses = [*(f"guess-{number}" for number in range(5)), ADMIN_TOKEN]
        answers = [await product.http.post(SIGN_IN, data={"token": each}) for each in guesses]

        assert [answer.status_code for answer in answers] == [401] * 5 + [429]
        assert 0 < int(answers[-1].headers["retry-after"]) <= 61
        assert not any(each in product.log() + answers[0].text for each in guesses)
        # Whoever guesses cannot lock the owner out.
        assert (await product.http.get(TOKENS.link(product.url, Clock().now()))).is_redirect
