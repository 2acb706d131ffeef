"""`POST /hooks/{account}/{hook_secret}`: a bare ASGI app, since every message passes through it."""

import hmac
from collections.abc import Awaitable, Callable

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from yanshi_contracts.common.words import phrase
from yanshi_ingest.receiving.logins import Logins
from yanshi_ingest.receiving.payloads import NOT_JSON, STRANGER, DecodedPayload, PayloadDecoder
from yanshi_runtime.errors import BadInput, TooLarge
from yanshi_runtime.http.auth import problem, read_body
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import parse_json

PREFIX = "/hooks/"

_ON_DISK = Response()


class Webhook:
    def __init__(
        self,
        settings: Settings,
        logins: Logins,
        decoder: PayloadDecoder,
        store: Callable[[DecodedPayload], Awaitable[None]],
    ) -> None:
        self._logins = logins
        self._decoder = decoder
        self._store = store
        self._secrets = {
            name: account.hook_secret.get_secret_value().encode()
            for name, account in settings.accounts.items()
            if account.hook_secret
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name, _, secret = scope["path"].removeprefix(PREFIX).partition("/")
        if name not in self._secrets or not hmac.compare_digest(
            secret.encode(), self._secrets[name]
        ):
            response = problem(403, phrase("ingest.receiving.wrong_secret"))
        elif scope["method"] != "POST":
            response = problem(405, phrase("ingest.receiving.not_a_post"), {"Allow": "POST"})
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
            await self._store(self._decoder.unread(name, body, NOT_JSON))
            raise
        decoded = self._decoder.read(name, body, payload)
        if decoded.reason == STRANGER:
            # Another replica may have heard of a new login.
            await self._logins.refresh()
            decoded = self._decoder.read(name, body, payload)
        if decoded.items or decoded.reason:
            await self._store(decoded)
