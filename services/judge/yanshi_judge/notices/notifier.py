"""Telling the owner: in their chat, and outside WeChat."""

from collections.abc import Sequence
from datetime import UTC, datetime, time

from yanshi_contracts.common.model_calls import ModelFailure
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS, Line, Script, Snapshot
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.sends import Bubble
from yanshi_judge.chats.usage_store import day_of
from yanshi_judge.windows.scheduler import QueuedTurn, TurnScheduler
from yanshi_prompts.transcript import MAX_NAME_CHARS, as_data
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.text.incoming import cut

_QUOTED_LINES = 3
_SPELL_S = 300
_TROUBLES = {
    ModelFailure.NO_MONEY: "模型服务商那边余额不足了，请充值。",
    ModelFailure.BAD_SETTINGS: "模型服务商拒绝了请求，请检查 yanshi.toml 里的地址、密钥和模型名。",
    ModelFailure.NO_TOOLS: "模型不接受工具，提醒和查询现在用不了。请运行 yanshi doctor 查看原因。",
}


class OwnerNotifier:
    def __init__(self, context: ServiceContext, scheduler: TurnScheduler) -> None:
        self._context = context
        self._scheduler = scheduler

    def tell(
        self,
        tx: Tx,
        account: str,
        title: str,
        detail: str = "",
        *,
        occasion: str,
        at: datetime,
        people: Sequence[str] = (),
        urgent: bool = True,
    ) -> None:
        """Once for each `occasion` and `at`. Only the title leaves WeChat, never a chat's words."""
        chat = self._context.settings.owner_chat_of(account)
        if chat is not None:
            bubble = Bubble(text=cut(f"{title}\n{detail}".strip(), 2 * MAX_REPLY_CHARS))
            script = Script(
                cause="A notice for the owner.", bubbles=(bubble,), licence="owner_chat"
            )
            queued = QueuedTurn(script=script, people=tuple(people))
            self._scheduler.enqueue_turn(tx, chat, queued, occasion=f"{account}/{occasion}", at=at)
        if urgent or chat is None:
            alert = OwnerAlerted(
                account=account,
                cause=f"{occasion}:{at.isoformat()}",
                title=cut(title, 200),
                at=self._context.clock.now(),
                people=tuple(people),
            )
            self._context.journal.emit(tx, [alert])

    def tell_now_and_then(
        self,
        tx: Tx,
        account: str,
        title: str,
        detail: str = "",
        *,
        occasion: str,
        at: datetime,
        people: Sequence[str],
    ) -> None:
        """At most once in five minutes for each `occasion`."""
        spell = datetime.fromtimestamp(at.timestamp() // _SPELL_S * _SPELL_S, UTC)
        self.tell(tx, account, title, detail, occasion=occasion, at=spell, people=people)

    def tell_once_a_day(self, tx: Tx, account: str, title: str, *, occasion: str) -> None:
        today = day_of(self._context.settings, account, self._context.clock.now())
        self.tell(tx, account, title, occasion=occasion, at=datetime.combine(today, time(), UTC))

    def tell_of_trouble(self, tx: Tx, account: str, trouble: ModelFailure | None) -> None:
        if trouble is not None:
            self.tell_once_a_day(tx, account, _TROUBLES[trouble], occasion=trouble)


def who(line: Line, chat: str, *, in_group: bool) -> str:
    name = f"「{as_data((line.sender_name or line.sender)[:MAX_NAME_CHARS])}」"
    return f"群 {chat} 里的{name}" if in_group else name


def asker(snapshot: Snapshot, chat: str) -> str:
    """Whom a turn answers, or its chat if no message opened it."""
    if not snapshot.window:
        return f"聊天 {chat} "
    return who(gist(snapshot.window)[-1], chat, in_group=snapshot.in_group)


def gist(window: Sequence[Line]) -> list[Line]:
    return ([line for line in window if line.addressed] or list(window))[-_QUOTED_LINES:]


def quoted(window: Sequence[Line]) -> str:
    return "\n".join(
        f"> {as_data(line.sender_name[:MAX_NAME_CHARS])}：{as_data(cut(line.text, 120))}"
        for line in gist(window)
    )
