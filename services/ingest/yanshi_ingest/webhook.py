"""`POST /hooks/{account}/{hook_secret}`: a bare ASGI app, since every message passes through it."""

import hmac
import re
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from yanshi_ingest.archive import Callback, Heard, Raw
from yanshi_ingest.decoders import gewe, sandbox
from yanshi_ingest.decoders.decoded import Unreadable
from yanshi_runtime.errors import BadInput, TooLarge
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text import clean, parse_json
from yanshi_runtime.web import problem, read_body

PREFIX = "/hooks/"

_DECODERS = {"gewe": gewe.decode, "sandbox": sandbox.decode}
_TOKEN = re.compile(r'((?:token|key|secret)\\*"\s*:\s*\\*")[^"\\]*', re.IGNORECASE)
_ON_DISK = Response()


class Webhook:
    def __init__(self, settings: Settings, store: Callable[[Callback], Awaitable[None]]) -> None:
        self._accounts = settings.accounts
        self._store = store
        self._secrets = {
            name: account.hook_secret.get_secret_value().encode()
            for name, account in settings.accounts.items()
            if account.hook_secret
        }
        self._by_app_id: dict[tuple[bytes, object], str] = {
            (secret, self._accounts[name].app_id): name for name, secret in self._secrets.items()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name, _, secret = scope["path"].removeprefix(PREFIX).partition("/")
        if name not in self._secrets or not hmac.compare_digest(
            secret.encode(), self._secrets[name]
        ):
            response = problem(403, "The account or the hook secret is wrong.")
        elif scope["method"] != "POST":
            response = problem(405, "A callback is a POST.", {"Allow": "POST"})
        else:
            await self._accept(name, await read_body(scope, receive))
            response = _ON_DISK
        await response(scope, receive, send)

    async def _accept(self, name: str, body: bytes) -> None:
        try:
            payload = parse_json(body)
        except TooLarge:
            raise
        except BadInput:
            await self._store(self._raw(name, body, "not JSON"))
            raise
        try:
            name = self._account_for(name, payload)
            account = self._accounts[name]
            decoded = _DECODERS[account.endpoint](payload, account.self_id)
        except Unreadable as error:
            await self._store(self._raw(name, body, str(error)))
        except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError):
            await self._store(self._raw(name, body, "a field is missing or malformed"))
        else:
            if decoded is not None:
                await self._store(Heard(name, decoded))

    def _account_for(self, name: str, payload: Any) -> str:
        """Accounts that share a hook secret share a URL, and the app id picks among them."""
        app_id, expected = gewe.app_id(payload), self._accounts[name].app_id
        if not app_id or app_id == expected:
            return name
        if other := self._by_app_id.get((self._secrets[name], app_id)):
            return other
        raise Unreadable("its app id belongs to no account")

    def _raw(self, name: str, body: bytes, reason: str) -> Raw:
        payload = _TOKEN.sub(r"\1", clean(body.decode(errors="replace")))
        if token := self._accounts[name].token:
            payload = payload.replace(token.get_secret_value(), "")
        return Raw(name, reason, payload)
