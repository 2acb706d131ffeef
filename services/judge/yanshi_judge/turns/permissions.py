"""Whether a turn's next bubble may go, and whether a model may see a picture or a recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import MayDescribe, MaySend, Permission, SendPolicy
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.usage_store import day_of
from yanshi_judge.messages import store as lines
from yanshi_judge.messages import withdrawn
from yanshi_judge.messages.topic_store import topic_of
from yanshi_judge.runs import store as runs
from yanshi_judge.runs.store import GrantedRun
from yanshi_judge.verdicts.guards import Guard
from yanshi_judge.windows import store as waiting
from yanshi_runtime.channels import app_of
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.settings.root import Settings


@dataclass(frozen=True)
class Permissions:
    database: Database
    settings: Settings
    clock: Clock

    async def may_send(self, requests: list[MaySend]) -> list[Permission]:
        return await self.database.read(
            lambda tx: _to_send(tx, self.settings, requests, self.clock.now())
        )

    async def may_describe(self, asked: MayDescribe) -> Permission:
        key, now = (asked.account, asked.chat), self.clock.now()
        chat = await self.database.read(lambda tx: chats.state_of(tx, key, now))
        if chat.settings.mode is Mode.OFF:
            return Permission.refused(Guard.MODE.reason)
        if asked.sender in chat.settings.blocked:
            return Permission.refused(Guard.BLOCKED.reason)
        if chat.is_over_budget(day_of(self.settings, asked.account, now)):
            return Permission.refused(Guard.BUDGET.reason)
        return Permission()


def _to_send(
    tx: Tx, settings: Settings, requests: Sequence[MaySend], now: datetime
) -> list[Permission]:
    found = runs.granted(tx, [each.run for each in requests])
    states = chats.states_of(tx, {(run.account, run.chat) for run in found.values()}, now)

    acts = withdrawn.recent(tx, min((run.opened_at for run in found.values()), default=now))

    def permission(run: GrantedRun | None, text: str, *, is_first: bool) -> Permission:
        if run is None or not run.has_snapshot:
            return Permission.refused(phrase("judge.turns.no_snapshot"))
        key = (run.account, run.chat)
        if refusal := _refusal(run, states[key], now):
            return Permission.refused(refusal)
        if run.terms != SendPolicy.OWNER_WORDS and withdrawn.forbids(
            tx, withdrawn.missed_by(acts, run.account, run.opened_at), run.id, text
        ):
            return Permission.refused(phrase("judge.turns.withdrawn"))
        if is_first and run.terms == SendPolicy.DROP_IF_MORE_SAID and waiting.is_more_said(tx, key):
            return Permission.refused(phrase("judge.turns.more_said"))
        topic = topic_of(tx, run) if app_of(settings, run.account).has_topics else None
        if is_first and run.answering is not None:
            return Permission(quote=lines.quote_if_moved_on(tx, key, run.answering), topic=topic)
        return Permission(topic=topic)

    return [
        permission(found.get(each.run), each.text, is_first=each.position == 0) for each in requests
    ]


def _refusal(run: GrantedRun, chat: chats.Chat, now: datetime) -> Phrase | None:
    if run.outcome is not None or now > run.expires_at:
        return phrase("judge.turns.ended", outcome=run.outcome or "expired")
    if run.terms in (SendPolicy.OWNER_CHAT, SendPolicy.OWNER_WORDS):
        return None
    if chat.pause is not None:
        return chat.pause.reason
    mode = chat.settings.mode
    is_allowed = mode is Mode.LIVE or (mode is Mode.APPROVE and run.terms == SendPolicy.APPROVED)
    return None if is_allowed else phrase("judge.turns.mode_changed", mode=mode)
