"""Calls the Bot API, and says what its answers prove. No address is kept: each holds the token."""

import json
import re
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2

from yanshi_channels.driving.base import EndpointError, Refused
from yanshi_channels.driving.http import Answer, exchange_once, json_in, require_answer
from yanshi_channels.driving.login import Login
from yanshi_channels.driving.result import AccountSignal, NotSent, Result, Sent, Unknown
from yanshi_channels.telegram.contents import Json
from yanshi_contracts.common.words import phrase
from yanshi_runtime.errors import SetupError

HOME = "https://api.telegram.org"

_TOKEN = re.compile(r"\d{1,20}:[\w-]+", re.ASCII)
_BAD_REQUEST, _FORBIDDEN, _CONFLICT, _TOO_FAST = 400, 403, 409, 429
_BAD_TOKEN = (401, 404)
_KNOWN_REFUSALS = {
    "BUSINESS_PEER_USAGE_MISSING": "channels.telegram.window_closed",
    "BUSINESS_": "channels.telegram.connection_refused",
    "too long": "channels.telegram.too_long",
}


class Rejected(EndpointError):
    """Telegram will not do this, however often it is asked."""


class Conflict(EndpointError):
    """A webhook or another program takes this bot's updates."""

    def __init__(self, *, is_webhook: bool) -> None:
        super().__init__("channels.telegram.conflict")
        self.is_webhook = is_webhook


class Upload(NamedTuple):
    field: str
    name: str
    data: bytes


class BotApi:
    def __init__(self, client: httpx2.AsyncClient, home: str, login: Login) -> None:
        self._client = client
        self._home = home
        self._token = (login.token or "").strip()
        if not _TOKEN.fullmatch(self._token):
            raise SetupError("channels.telegram.no_token", key=f"accounts.{login.name}.token")

    async def request(self, method: str, body: Json, upload: Upload | None = None) -> Answer:
        """Returns Telegram's own answer, or what is proved without one."""
        content: Json = {"json": body}
        if upload is not None:
            form = {k: v if isinstance(v, str) else json.dumps(v) for k, v in body.items()}
            content = {"data": form, "files": {upload.field: (upload.name, upload.data)}}
        url = f"{self._home}/bot{self._token}/{method}"
        response = await exchange_once(self._client, url, **content)
        if not isinstance(response, httpx2.Response):
            return response
        # An error that is not in Telegram's form may be a relay's, after it passed the call on.
        answer = json_in(response)
        if isinstance(answer, dict) and "ok" in answer and not response.is_server_error:
            return answer
        return Unknown(phrase("channels.driving.status", status=response.status_code))

    async def call(self, method: str, within_s: float = 20, /, **body: Any) -> Any:
        """Returns the result of a call other than a send."""
        answer = await require_answer(self.request(method, body), timeout_s=within_s)
        if answer["ok"] is True:
            return answer["result"]
        code = answer.get("error_code")
        if code in _BAD_TOKEN:
            raise Refused("channels.telegram.bad_token")
        if code == _CONFLICT:
            raise Conflict(is_webhook="webhook" in str(answer.get("description")).lower())
        kind = Rejected if code in (_BAD_REQUEST, _FORBIDDEN) else EndpointError
        raise kind("channels.telegram.error", method=method, status=_status(answer))

    async def download(self, path: str) -> bytes:
        if ".." in path.split("/"):
            raise EndpointError("channels.telegram.no_file")
        url = f"{self._home}/file/bot{self._token}/{quote(path)}"
        response = await exchange_once(self._client, url, "GET")
        if not isinstance(response, httpx2.Response):
            raise EndpointError(response.reason)
        if not response.is_success:
            raise EndpointError("channels.telegram.no_file")
        return response.content

    def without_token(self, text: str) -> str:
        """Returns the text less the token, which someone may have pasted into a chat."""
        return text.replace(self._token, "[token]")


def classify(answer: Json) -> Result:
    """Returns what a send's answer proves. Telegram's own words are not kept."""
    if answer["ok"] is True and isinstance(result := answer.get("result"), dict):
        number = result.get("message_id")
        if type(number) is int:
            return Sent(str(number) if number else None)
    code, words = answer.get("error_code"), str(answer.get("description"))
    # A send that is in flight when the bot is logged out gets these words, sent or not.
    if answer["ok"] is not False or "logged out" in words.lower():
        return Unknown(phrase("channels.telegram.unclear"))
    if code == _TOO_FAST:
        return NotSent(phrase("channels.telegram.too_fast"), worth_waiting=True)
    if code in _BAD_TOKEN:
        reason = phrase("channels.telegram.bad_token")
        return NotSent(reason, worth_waiting=False, signal=AccountSignal.OFFLINE)
    if code not in (_BAD_REQUEST, _FORBIDDEN):
        return Unknown(phrase("channels.telegram.unclear"))
    if "migrate_to_chat_id" in _parameters(answer):
        return NotSent(phrase("channels.telegram.migrated"), worth_waiting=False)
    other = "channels.telegram.forbidden" if code == _FORBIDDEN else "channels.telegram.refused"
    known = (cause for sign, cause in _KNOWN_REFUSALS.items() if sign in words)
    return NotSent(phrase(next(known, other)), worth_waiting=False)


def retry_after_s(answer: Json) -> int:
    """Returns how long Telegram has asked for no more sends, or 0."""
    seconds = _parameters(answer).get("retry_after")
    return min(seconds, 86_400) if type(seconds) is int else 0


def _parameters(answer: Json) -> Json:
    return answer["parameters"] if isinstance(answer.get("parameters"), dict) else {}


def _status(answer: Json) -> int:
    return answer["error_code"] if type(answer.get("error_code")) is int else 0
