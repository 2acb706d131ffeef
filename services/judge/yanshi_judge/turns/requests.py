"""What the judge does for the responder's tools, coach and diary, and the outbox's media."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy import select

from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import MayDescribe, Permission, Script, Snapshot
from yanshi_contracts.memory.recall import Recall, Recollection
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.sends import SendSettled, SendState
from yanshi_contracts.responder.coaching import ROUTINE_TAGS
from yanshi_contracts.responder.diary import DayRuns
from yanshi_contracts.responder.tools import LookUp, MessageRequested
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.usage_store import day_of
from yanshi_judge.notices.diary_items import items_of
from yanshi_judge.notices.notifier import OwnerNotifier
from yanshi_judge.snapshots.recalling import fit_for_a_model
from yanshi_judge.tables import runs
from yanshi_judge.verdicts.guards import REASONS, Guard
from yanshi_judge.windows.scheduler import QueuedTurn, TurnScheduler
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones, people_behind
from yanshi_runtime.service.context import ServiceContext
from yanshi_runtime.text.incoming import cut

_CANDIDATES = 40


def serve(context: ServiceContext, scheduler: TurnScheduler, owner: OwnerNotifier) -> None:
    context.consume(MessageRequested, partial(_say, context, scheduler, owner))
    context.bus.answer(MayDescribe, partial(_may_describe, context))
    context.bus.answer(LookUp, partial(_look_up, context))
    context.bus.answer(
        DayRuns, lambda span: context.database.read(partial(items_of, context.settings, span))
    )


def reroute(context: ServiceContext, tx: Tx, send: SendSettled) -> None:
    """A coach's message that could not be delivered goes by the alert route."""
    account = context.settings.accounts.get(send.account)
    # The sandbox takes every send, and has no way to get anyone's attention.
    is_sandbox = account is not None and account.channel.is_sandbox
    if account is None or not (is_sandbox or send.state is SendState.FAILED):
        return
    stored = tx.scalar(select(runs.c.snapshot).where(runs.c.id == send.run))
    task = Snapshot.model_validate(stored).task if stored else None
    if task is None or task.tag not in ROUTINE_TAGS:
        return
    key = (send.account, send.chat)
    chat = chats.state_of(tx, key, context.clock.now())
    if chat.pause or chat.settings.mode is not Mode.LIVE or send.opened_at <= context.restored_at:
        return
    # That route leads to the owner, who has no business reading someone else's coaching.
    is_owners = (
        is_sandbox or key in context.settings.owner_chats() or send.chat in account.owner_ids
    )
    alert = OwnerAlerted(
        account=send.account,
        cause=f"coach:{send.send}",
        title="教练的消息" if is_owners else f"教练给 {cut(send.chat, 100)} 的消息没能送到。",
        body=cut(send.text, 2000) if is_owners else "",
        at=send.opened_at,
        people=send.answers,
    )
    context.journal.emit(tx, [alert])


def _say(
    context: ServiceContext,
    scheduler: TurnScheduler,
    owner: OwnerNotifier,
    tx: Tx,
    batch: Sequence[MessageRequested],
) -> None:
    tombstones = Tombstones.load(tx)
    for words in batch:
        account, occasion, at, people = words.account, words.occasion, words.at, tuple(words.people)
        is_erased = tombstones.covers_any(account, words.people, chat=words.chat)
        if at <= context.restored_at or is_erased:
            continue
        if words.bubbles:
            script = Script(cause="What came of a tool call.", bubbles=words.bubbles)
            queued = QueuedTurn(script=script, people=people, is_answer=True)
            scheduler.enqueue_turn(tx, (account, words.chat), queued, occasion=occasion, at=at)
        if words.title:
            tell = partial(owner.tell, tx, account, words.title, words.detail)
            tell(occasion=occasion, at=at, people=people, urgent=words.urgent)


async def _may_describe(context: ServiceContext, asked: MayDescribe) -> Permission:
    key, now = (asked.account, asked.chat), context.clock.now()
    chat = await context.database.read(lambda tx: chats.state_of(tx, key, now))
    bars = {
        Guard.MODE: chat.settings.mode is Mode.OFF,
        Guard.BLOCKED: asked.sender in chat.settings.blocked,
        Guard.BUDGET: chat.is_over_budget(day_of(context.settings, asked.account, now)),
    }
    return Permission(refusal=next((REASONS[guard] for guard in bars if bars[guard]), None))


async def _look_up(context: ServiceContext, asked: LookUp) -> Recollection:
    found = await context.bus.ask(Recall(**vars(asked), k=_CANDIDATES), timeout_s=5)
    key = (asked.account, asked.chat)

    def allowed(tx: Tx) -> Recollection:
        blocked = chats.settings_of(tx, [key])[key].blocked
        items = [item for item in found.items if people_behind(item).keys().isdisjoint(blocked)]
        fit = fit_for_a_model(asked.account, items, tx)
        return Recollection(items=tuple(fit), partial=found.partial)

    return await context.database.read(allowed)
