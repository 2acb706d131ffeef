"""Sends through GeWe."""

from typing import Any

import httpx2

from yanshi_outbox.drivers.http import post_once
from yanshi_outbox.drivers.result import NotSent, Result, Sent, Unknown
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.accounts import Account

_TOKEN_HEADER = "X-GEWE-TOKEN"
_SUCCESS, _FAILURE = 200, 500
_OFFLINE = ("已离线", "设备不存在")


class GeweDriver:
    def __init__(self, name: str, account: Account, client: httpx2.AsyncClient) -> None:
        if not (account.base_url and account.token and account.app_id):
            key = next(key for key in ("base_url", "token", "app_id") if not getattr(account, key))
            raise SetupError(f"accounts.{name}.{key} is missing. Copy it from GeWe's console.")
        self._url = f"{account.base_url.rstrip('/')}/message/postText"
        self._headers = {_TOKEN_HEADER: account.token.get_secret_value()}
        self._app_id = account.app_id
        self._client = client

    async def send_text(self, chat: str, text: str) -> Result:
        body = {"appId": self._app_id, "toWxid": chat, "content": text}
        answer = await post_once(self._client, self._url, body, self._headers)
        return classify(answer) if isinstance(answer, dict) else answer


def classify(answer: dict[str, Any]) -> Result:
    """The endpoint's own words are never kept: they may quote the token or the text."""
    data = answer["data"] if isinstance(answer.get("data"), dict) else {}
    if answer.get("ret") == _SUCCESS:
        message = str(data.get("newMsgId"))
        if message.isdecimal() and message.strip("0"):
            return Sent(message)
        return Unknown("GeWe answered success without a message id")
    if answer.get("ret") == _FAILURE:
        if any(word in f"{answer.get('msg')} {data.get('msg')}" for word in _OFFLINE):
            return NotSent("the account is offline", worth_waiting=True)
        if _TOKEN_HEADER in str(answer.get("msg")).upper():
            return NotSent("GeWe refused the token", worth_waiting=False)
    return Unknown("GeWe answered with an error that does not say whether it was sent")
