"""Accounts with human pacing, on which a guard against a ban holds for the whole run."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from bench import webhook
from bench.chaos.features.stage import FRESH, NIGHT, PACED_APPS, Books, Feature
from yanshi_testkit.fakes.gewe import callback

_DUE_IN = timedelta(seconds=2)


class QuietHours(Feature):
    """Questions are answered. No schedule or welcome goes out, and each reminder waits."""

    every_s = 8
    account, reason = NIGHT, "quiet hours"

    async def set_up(self) -> None:
        self._reminders: set[str] = set()
        chat = {"mode": "live", "persona": "butler", "speak": "addressed", "quiet_ms": 0}
        await self.stage.set_chat("*", self.account, **chat, commands=True, rankings=[])

    async def play(self, number: int) -> None:
        stage, path = self.stage, f"/accounts/{self.account}"
        # The endpoint's faults trip the breaker, which would leave the guards nothing to hold.
        await stage.try_once("POST", f"{path}/resume")
        await self._say("在吗", chat=f"wxid_asks{number}")
        await self._say('"阿林"邀请"小满"加入了群聊', chat=f"{number}@chatroom", type=10000)
        for what, if_late in (("say", "say"), ("compose", "say"), ("compose", "skip")):
            plan = {"at": (datetime.now(UTC) + _DUE_IN).isoformat(), what: "早", "if_late": if_late}
            made = await stage.try_once("POST", f"{path}/chats/wxid_held/schedules", **plan)
            if made and made.is_success and if_late == "say":
                self._reminders.add(made.json()["id"])

    async def finish(self) -> None:
        await asyncio.sleep(_DUE_IN.total_seconds())

    async def check(self, books: dict[str, Books]) -> AsyncIterator[str]:
        product, sends = self.stage.product, books[self.account].sends
        for sent in product.gewe.sent:
            if sent.app_id == PACED_APPS[self.account] and not sent.chat.startswith("wxid_asks"):
                yield f"{sent.text} went to {sent.chat}, where nobody had asked"
        waiting = await product.items(f"/accounts/{self.account}/schedules")
        for id in self._reminders - {each["id"] for each in waiting}:
            yield f"the reminder {id} no longer waits"
        answered = sum(send["state"] == "sent" for send in sends)
        self.proven = min(answered, sum(self.reason in send["reason"] for send in sends))

    async def _say(self, text: str, *, chat: str, type: int = 1) -> None:
        payload = callback(text, chat=chat, type=type, app_id=PACED_APPS[self.account])
        await self.stage.deliver(webhook.encode(payload))


class NewLogin(QuietHours):
    """The same, in the 48 hours after a login."""

    account, reason = FRESH, "48 hours"

    async def set_up(self) -> None:
        await super().set_up()
        for _ in ("scanned", "done"):
            await self.stage.call("POST", f"/accounts/{self.account}/login/check", ticket="u1")
