"""Stand-ins for a Service and for an Ingress controller."""

import asyncio
import itertools
from contextlib import suppress

from bench.webhook import Webhook, encode
from yanshi_runtime.http.ports import LOOPBACK
from yanshi_testkit.fakes.server import Request, Response, Server


class Balancer:
    """Passes each new connection to the next ready pod, as kube-proxy does."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.endpoints: list[int] = []
        self._turns = itertools.count()

    def pick(self) -> int:
        if not self.endpoints:
            raise ConnectionRefusedError
        return self.endpoints[next(self._turns) % len(self.endpoints)]

    async def listen(self) -> asyncio.Server:
        return await asyncio.start_server(self._pass_on, LOOPBACK, self.port)

    async def _pass_on(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            answers, requests = await asyncio.open_connection(LOOPBACK, self.pick())
        except OSError:
            writer.close()
        else:
            await asyncio.gather(_copy(reader, requests), _copy(answers, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    writer.close()


class WebhookIngress(Server):
    """Picks a ready pod for each callback, and never tries a second."""

    def __init__(self, backend: Balancer) -> None:
        super().__init__()
        self.refused = 0
        """Callbacks that an endpoint which does not repeat them would have lost."""
        self._backend = backend
        self._pods: dict[int, Webhook] = {}

    async def handle(self, request: Request) -> Response:
        with suppress(ConnectionRefusedError):
            port = self._backend.pick()
            if await self._pods.setdefault(port, Webhook(port)).post(encode(request.json())):
                return Response()
        self.refused += 1
        return Response(502)
