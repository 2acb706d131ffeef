"""Events that the real services made, for the contract tests of those that consume them.

Ingest, the judge, the responder and the outbox play one turn of each kind, once for a test run.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from nats.aio.msg import Msg
from pydantic_core import from_json

from yanshi_contracts.common.base import Service
from yanshi_contracts.ingest.messages import MessageArchived
from yanshi_contracts.judge.turns import TurnFinished, TurnGranted
from yanshi_contracts.memory.promises import Promise, Promises, PromisesDue
from yanshi_contracts.outbox.sends import SendSettled
from yanshi_runtime.messaging.consumer import EventT
from yanshi_testkit.fakes.gewe import FRIEND, GROUP, FakeGewe, callback
from yanshi_testkit.models.scripted import ScriptedModel
from yanshi_testkit.running.harness import Alone, real_nats, world_of
from yanshi_testkit.running.product import HOOK_SECRET
from yanshi_testkit.waiting import eventually

PROMPTED = ("reply", "group_reply", "command")
UNPROMPTED = ("say", "compose", "lull", "promise", "ranking", "digest", "welcome")
_IN_GROUPS = ("group_reply", "ranking", "digest", "welcome")
_CHATS = {
    kind: f"{number}00@chatroom" if kind in _IN_GROUPS else f"wxid_{kind}"
    for number, kind in enumerate((*PROMPTED, *UNPROMPTED), start=1)
}
_SETTINGS: dict[str, dict[str, Any]] = {
    "*": {"mode": "live", "persona": "twin", "speak": "addressed", "quiet_ms": 0},
    "command": {"commands": True},
    "lull": {"speak_first": 1, "lull_hours": 1},
    "promise": {"speak_first": 1},
    "ranking": {"commands": True},
    "digest": {"digest_at": "08:00"},
    "welcome": {"commands": True, "rankings": []},
}
_TAPPED = (MessageArchived, TurnGranted, TurnFinished, SendSettled)


@dataclass
class RealEvents:
    _latest: dict[tuple[type, str], dict[str, Any]] = field(default_factory=dict)

    def get(self, event: type[EventT], kind: str = "reply", **fields: Any) -> EventT:
        """The event of a turn of this kind, as if it had just happened with `FRIEND` or `GROUP`."""
        made, now = self._latest[event, _CHATS[kind]], datetime.now(UTC)
        chat = fields.get("chat", GROUP if kind in _IN_GROUPS else FRIEND)
        text = event.model_validate(made).model_dump_json().replace(_CHATS[kind], chat)
        for name in {"run", "trace"} & made.keys():
            text = text.replace(made[name], secrets.token_hex(11))
        times = dict.fromkeys(("at", "archived_at", "opened_at"), now)
        times["expires_at"] = now + timedelta(minutes=5)
        return event.model_validate(from_json(text) | times | fields)

    def finished(self, *bubbles: str, kind: str = "reply", **fields: Any) -> TurnFinished:
        return self.get(TurnFinished, kind, bubbles=bubbles, **fields)

    async def keep(self, event: type, message: Msg) -> None:
        for each in from_json(message.data):
            if not each.get("from_me"):
                self._latest[event, each["chat"]] = each

    def has_sends(self, kinds: Iterable[str], since: datetime) -> bool:
        sends = (self._latest.get((SendSettled, _CHATS[kind])) for kind in kinds)
        return all(each and SendSettled.model_validate(each).opened_at >= since for each in sends)


async def record(folder: Path) -> RealEvents:
    async with real_nats(folder / "nats") as nats, FakeGewe() as gewe, ScriptedModel() as model:
        others = (Service.JUDGE, Service.RESPONDER, Service.OUTBOX)
        services = Alone(Service.INGEST, world_of(folder, nats[0], gewe, model), beside=others)
        services.answer(PromisesDue, _one_promise)
        async with services:
            events, client = RealEvents(), services.bus.connected().client
            for event in _TAPPED:
                await client.subscribe(event.subject, cb=partial(events.keep, event))
            await _play(services, events)
    return events


async def _play(services: Alone, events: RealEvents) -> None:
    """People talk in the evening, and all that the clock opens falls due the next morning."""
    clock, api = services.clock, services.apis[Service.JUDGE]
    today = services.settings.local_time("main", clock.now())
    morning = today.replace(hour=8, minute=0, second=0, microsecond=0) + timedelta(days=2)
    evening = morning - timedelta(hours=10)
    clock.advance(seconds=(evening - clock.now()).total_seconds())

    async def say(kind: str, text: str, **fields: Any) -> None:
        payload = callback(text, chat=_CHATS[kind], at=clock.now(), **fields)
        (await services.http.post(f"/hooks/main/{HOOK_SECRET}", json=payload)).raise_for_status()

    await api.put("/personas/twin", json={"prompt": "你是偃师，说话简短随和。"})
    for kind, settings in _SETTINGS.items():
        path = f"/accounts/main/chats/{_CHATS.get(kind, kind)}"
        (await api.put(path, json=settings)).raise_for_status()
    for kind in ("say", "compose"):
        plan = {"at": morning.isoformat(), kind: "喝水"}
        await api.post(f"/accounts/main/chats/{_CHATS[kind]}/schedules", json=plan)
    for kind in ("ranking",) * 20 + ("digest",) * 5:
        await say(kind, "周末去哪玩")
    for kind in ("reply", "group_reply", "lull", "promise"):
        await say(kind, "在吗", mention=True)
    await say("command", "帮助")
    await say("welcome", '"阿林"邀请"小满"加入了群聊', type=10000)
    await eventually(lambda: events.has_sends((*PROMPTED, "lull", "promise", "welcome"), evening))
    clock.advance(seconds=(morning - clock.now()).total_seconds())
    await eventually(lambda: events.has_sends(set(UNPROMPTED) - {"welcome"}, morning))


async def _one_promise(asked: PromisesDue) -> Promises:
    due_at, chat = asked.until - timedelta(hours=1), _CHATS["promise"]
    promise = Promise(id="1", chat=chat, text="还书", due_at=due_at, people={chat: due_at})
    return Promises(items=(promise,))
