"""Which tools exist, which a chat may use, and the one place where any of them runs."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any, Self

from prometheus_client import Counter

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.chats import Mode, ToolSet
from yanshi_contracts.judge.turns import Snapshot, TurnGranted
from yanshi_responder.tools.base import Call, Result, Tier, Tool, ToolOutcomeUnknown, ToolRefused
from yanshi_runtime.clock import Clock
from yanshi_runtime.errors import Outage
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.counting import from_zero
from yanshi_runtime.telemetry.logs import Log

HARMLESS = (ToolSet.HISTORY, ToolSet.RECALL, ToolSet.REMINDERS)
"""They reach nothing but the chat itself."""
_WAIT_FOR_LOCK_S = 120

log = Log("yanshi.responder")
ran = Counter("yanshi_tool_calls", "Tool calls: ok, refused or broke.", ["account", "result"])


class Toolbox:
    def __init__(
        self, settings: Settings, clock: Clock, built_in: Mapping[str, tuple[Tool, ...]]
    ) -> None:
        self._settings = tools = settings.tools
        self._clock = clock
        self._owner_chats = settings.owner_chats()
        from_zero(ran, settings.accounts, ("ok", "refused", "broke"))
        self._missed: set[str] = set()
        self._stops: list[Callable[[], Awaitable[None]]] = []
        self.sets = dict(built_in)
        for name in tools.mcp:
            from yanshi_responder.tools.mcp.server import McpTools

            server = McpTools(name, tools)
            self.sets[f"mcp:{name}"] = (server.opener,)
            self._stops.append(server.stop)
        if tools.skills_dir:
            from yanshi_responder.tools.skills.folders import find_skills

            skills = find_skills(tools.skills_dir, settings)
            self.sets |= {f"skill:{name}": (opener,) for name, opener in skills.items()}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(stop() for stop in self._stops))

    def for_turn(self, turn: TurnGranted) -> Mapping[str, Tool]:
        snapshot, names = turn.snapshot, turn.snapshot.settings.tools
        if names is None:
            is_owners = (turn.account, turn.chat) in self._owner_chats and all(
                line.origin is Origin.OWNER for line in snapshot.window
            )
            names = tuple(self.sets) if is_owners else HARMLESS
        for name in set(names).difference(self.sets, self._missed):
            # The judge refuses such a name, but the settings may have lost it since.
            self._missed.add(name)
            log.warning("tools.not_configured", account=turn.account, chat=turn.chat, tools=name)
        tools = (tool for name in names for tool in self.sets.get(name, ()))
        return {tool.name: tool for tool in tools if may_offer(tool, turn)}

    async def find(self, name: str, opened_by: str | None, turn: TurnGranted) -> Tool | None:
        """Returns a tool by its name, opening its set again if a restart has closed it."""
        tools = {tool.name: tool for each in self.sets.values() for tool in each}
        if opened_by in tools:
            opened = await self.run(tools[opened_by], turn, None)
            tools = {tool.name: tool for tool in opened.opens}
        return tools.get(name)

    async def run(self, tool: Tool, turn: TurnGranted, arguments: Any, *, key: str = "") -> Result:
        outcome = "broke"
        try:
            async with _holding(tool.lock), asyncio.timeout(self._settings.timeout_s):
                result = await tool.run(Call(turn, arguments, self._clock.now(), key))
            outcome = "ok"
        except ToolRefused:
            outcome = "refused"
            raise
        except TimeoutError:
            seconds = f"{self._settings.timeout_s:g}"
            raise ToolOutcomeUnknown("responder.tools.timed_out", seconds=seconds) from None
        except Outage:
            raise ToolOutcomeUnknown("responder.tools.service_down") from None
        finally:
            ran.labels(turn.account, outcome).inc()
        return result


@contextlib.asynccontextmanager
async def _holding(lock: asyncio.Lock | None) -> AsyncIterator[None]:
    if lock is None:
        yield
        return
    try:
        await asyncio.wait_for(lock.acquire(), _WAIT_FOR_LOCK_S)
    except TimeoutError:
        raise ToolRefused("responder.tools.busy") from None
    try:
        yield
    finally:
        lock.release()


def _is_owner_asking(snapshot: Snapshot) -> bool:
    return snapshot.in_owner_chat and all(line.origin is Origin.OWNER for line in snapshot.window)


def may_offer(tool: Tool, turn: TurnGranted) -> bool:
    """Whether a turn may use a tool. A draft, or a turn that nobody asked for, only reads."""
    if tool.reads_other_chats and not _is_owner_asking(turn.snapshot):
        return False
    is_live = turn.snapshot.settings.mode is Mode.LIVE
    return tool.tier is Tier.READ or (is_live and bool(turn.snapshot.window))
