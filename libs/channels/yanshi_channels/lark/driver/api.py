"""Calls Lark's open API, and says what its answers prove. Lark's own words are never kept."""

import asyncio
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import httpx2

from yanshi_channels.decoding.decoded import number
from yanshi_channels.driving.base import FAILURES, EndpointError, Refused, failure_reason
from yanshi_channels.driving.http import Answer, exchange_once, json_in, require_answer
from yanshi_channels.driving.result import AccountSignal, NotSent, Result, Sent, Unknown
from yanshi_channels.lark.contents import Json
from yanshi_contracts.common.words import phrase

HOME, INTERNATIONAL_HOME = "https://open.feishu.cn", "https://open.larksuite.com"

_TIMEOUT_S = 20
_RENEW_EARLY_S = 600
_LONGEST_WAIT_S = 120
_BUSY = (1, 1000040343)
"""The only failures to give a socket's address that are not the settings' fault."""
_OTHER_SITE = 1000040351
_BAD_CREDENTIALS = (10003, 10014, 10015)
_BAD_TOKEN = (99991661, 99991663)
_APP_TOO_FAST, _CHAT_TOO_FAST, _QUOTA_SPENT, _NO_SCOPE = 99991400, 230020, 99991403, 99991672
_REFUSALS = {
    **dict.fromkeys((230001, 230017, 230034, 230036, 230054, 230055), "channels.lark.refused"),
    **dict.fromkeys((230071, 230072, 230075, 230099), "channels.lark.refused"),
    **dict.fromkeys((230002, 232009), "channels.lark.not_in_group"),
    **dict.fromkeys((230006, 230027, _NO_SCOPE), "channels.lark.no_permission"),
    **dict.fromkeys((230011, 230019, 230050, 230111), "channels.lark.quote_gone"),
    **dict.fromkeys((230013, 230018, 230029, 230035, 230038, 230053), "channels.lark.forbidden"),
    **dict.fromkeys((230022, 230028), "channels.lark.censored"),
    230025: "channels.lark.too_long",
}


class MissingScope(EndpointError):
    """The app has not been granted what this call needs."""


class OtherSite(Refused):
    """The app is on Lark and was asked for on Feishu, or the other way round."""


class OpenApi:
    def __init__(
        self, client: httpx2.AsyncClient, home: Callable[[], str], app_id: str, secret: str
    ) -> None:
        self._client = client
        self._home = home
        self._app_id = app_id
        self._secret = secret
        self._token = ""
        self._token_lasts_until = 0.0
        """By the wall clock, since the monotonic one stands still while a laptop sleeps."""
        self._renewing = asyncio.Lock()
        self._waits_until = 0.0

    async def socket_address(self) -> Json:
        """Returns the `URL` for one connection, which is a secret, and its `ClientConfig`."""
        body = {"AppID": self._app_id, "AppSecret": self._secret}
        answer = await self._post_credentials("/callback/ws/endpoint", body)
        if answer["code"] == _OTHER_SITE:
            self._token_lasts_until = 0
            raise OtherSite("channels.lark.other_site")
        if answer["code"] != 0:
            raise _error(answer) if answer["code"] in _BUSY else _bad_credentials(answer)
        return dict(answer["data"])

    async def request(self, method: str, path: str, **options: Any) -> Answer:
        """Returns Lark's own answer, or what is proved without one."""
        return _answer_in(await self._exchange(method, path, **options))

    async def call(self, method: str, path: str, **options: Any) -> Json:
        """Returns the answer to a call other than a send, if that succeeded."""
        answer = await require_answer(self.request(method, path, **options), timeout_s=_TIMEOUT_S)
        if answer["code"] != 0:
            raise _error(answer)
        return answer

    async def download(self, message: str, key: str, type: str) -> bytes:
        path = f"im/v1/messages/{segment(message)}/resources/{segment(key)}"
        response = await self._exchange("GET", path, params={"type": type})
        if isinstance(response, httpx2.Response) and response.is_success:
            return response.content
        answer = _answer_in(response)
        raise _error(answer) if isinstance(answer, dict) else EndpointError(answer.reason)

    def without_secrets(self, text: str) -> str:
        """Returns the text less the secret and the token, which someone may paste into a chat."""
        for secret in filter(None, (self._secret, self._token)):
            text = text.replace(secret, "[secret]")
        return text

    async def _exchange(
        self, method: str, path: str, **options: Any
    ) -> httpx2.Response | NotSent | Unknown:
        """Makes a call. If its token is refused nothing was done, so a new one gets one try."""
        if time.monotonic() < self._waits_until:
            return NotSent(phrase("channels.lark.too_fast"), worth_waiting=True)
        response = await self._exchange_with_token(method, path, **options)
        if _error_code(response) in _BAD_TOKEN:
            self._token_lasts_until = 0
            response = await self._exchange_with_token(method, path, **options)
        if isinstance(response, httpx2.Response) and _error_code(response) == _APP_TOO_FAST:
            wait_s = number(response.headers.get("x-ogw-ratelimit-reset"))
            self._waits_until = time.monotonic() + min(wait_s, _LONGEST_WAIT_S)
        return response

    async def _exchange_with_token(
        self, method: str, path: str, **options: Any
    ) -> httpx2.Response | NotSent | Unknown:
        try:
            headers = {"Authorization": f"Bearer {await self._current_token()}"}
        except Refused as error:
            return NotSent(error.phrase, worth_waiting=False, signal=AccountSignal.OFFLINE)
        except FAILURES as error:
            return NotSent(failure_reason(error), worth_waiting=True)
        if "json" in options:
            headers["Content-Type"] = "application/json; charset=utf-8"
        url = f"{self._home()}/open-apis/{path}"
        return await exchange_once(self._client, url, method, headers=headers, **options)

    async def _current_token(self) -> str:
        async with self._renewing:
            if time.time() >= self._token_lasts_until:
                body = {"app_id": self._app_id, "app_secret": self._secret}
                path = "/open-apis/auth/v3/tenant_access_token/internal"
                answer = await self._post_credentials(path, body)
                if answer["code"] in _BAD_CREDENTIALS:
                    raise _bad_credentials(answer)
                if answer["code"] != 0:
                    raise _error(answer)
                self._token = answer["tenant_access_token"]
                self._token_lasts_until = time.time() + answer["expire"] - _RENEW_EARLY_S
            return self._token

    async def _post_credentials(self, path: str, body: Json) -> Json:
        async def post() -> Answer:
            return _answer_in(await exchange_once(self._client, self._home() + path, json=body))

        return await require_answer(post(), timeout_s=_TIMEOUT_S)


def segment(id: str) -> str:
    """Returns an id as one segment of a path."""
    return quote(id, safe="").replace(".", "%2E")


def classify(answer: Json) -> Result:
    """Returns what a send's answer proves."""
    code = answer["code"]
    match answer:
        case {"code": 0, "data": {"message_id": str(message)}} if message:
            return Sent(message)
    if code in (_APP_TOO_FAST, _CHAT_TOO_FAST):
        return NotSent(phrase("channels.lark.too_fast"), worth_waiting=True)
    if code == _QUOTA_SPENT or code in _BAD_TOKEN:
        return NotSent(_error(answer).phrase, worth_waiting=False, signal=AccountSignal.OFFLINE)
    if code in _REFUSALS:
        reason = phrase("channels.lark.coded", reason=phrase(_REFUSALS[code]), number=str(code))
        return NotSent(reason, worth_waiting=False)
    return Unknown(phrase("channels.lark.unclear", number=str(code)))


def _answer_in(response: httpx2.Response | NotSent | Unknown) -> Answer:
    """Returns an answer that has Lark's `code`. Any other may be a gateway's, and is no proof."""
    if not isinstance(response, httpx2.Response):
        return response
    answer = json_in(response)
    is_coded = isinstance(answer, dict) and type(answer.get("code")) is int
    if is_coded and (response.is_success or response.is_client_error):
        return answer
    return Unknown(phrase("channels.driving.status", status=response.status_code))


def _error_code(response: httpx2.Response | NotSent | Unknown) -> int | None:
    """Returns Lark's code, which may come with HTTP 200. A downloaded file's words are no code."""
    if not isinstance(response, httpx2.Response):
        return None
    is_file = response.is_success and "/resources/" in response.request.url.path
    answer = None if is_file else _answer_in(response)
    return answer["code"] if isinstance(answer, dict) else None


def _error(answer: Json) -> EndpointError:
    if answer["code"] == _NO_SCOPE:
        return MissingScope("channels.lark.no_permission")
    if answer["code"] == _QUOTA_SPENT:
        return EndpointError("channels.lark.quota_spent")
    if answer["code"] in _BAD_TOKEN:
        return _bad_credentials(answer)
    return EndpointError("channels.lark.error", number=str(answer["code"]))


def _bad_credentials(answer: Json) -> Refused:
    return Refused("channels.lark.bad_credentials", number=str(answer["code"]))
