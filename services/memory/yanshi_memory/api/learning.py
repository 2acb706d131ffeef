"""How far learning and indexing have come, and starting them by hand."""

from fastapi import APIRouter

from yanshi_contracts.common.base import Id
from yanshi_contracts.memory.memories import Learning, LearnNow, Reindexing
from yanshi_contracts.memory.studies import Study, StudyBudget
from yanshi_memory.index.indexes import Indexes
from yanshi_memory.items import chat_store
from yanshi_memory.learning import batch_store, budget_store, history_job_store
from yanshi_memory.learning.history_learner import HistoryLearner
from yanshi_memory.learning.live_learner import LiveLearner
from yanshi_memory.recall.audience import chat_key_of
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.errors import BadInput
from yanshi_runtime.settings.root import Settings

A = "/accounts/{account}"


def add_routes(
    router: APIRouter,
    settings: Settings,
    clock: Clock,
    database: Database,
    indexes: Indexes,
    learner: LiveLearner,
    history_learner: HistoryLearner,
) -> None:
    read = database.read

    @router.get(f"{A}/learning")
    async def get_learning(account: str) -> Learning:
        """Today's cost of learning, and how far it has come in each chat that is switched on."""
        today = settings.local_time(account, clock.now()).date()
        return await read(
            lambda tx: Learning(
                tokens_today=budget_store.spent_on(tx, account, today),
                daily_tokens=settings.memory.daily_tokens,
                chats=tuple(batch_store.progress(tx, account)),
            )
        )

    async def check_learnable(account: str, chat: str) -> None:
        if not learner.is_on:
            raise BadInput("memory.learning.is_off")
        if not await read(lambda tx: chat_store.is_on(tx, chat_key_of(account, chat))):
            raise BadInput("memory.learning.chat_is_off")

    @router.get(f"{A}/chats/{{chat}}/study")
    async def get_study(account: str, chat: Id) -> Study:
        return await read(lambda tx: history_job_store.progress(tx, account, chat))

    @router.put(f"{A}/chats/{{chat}}/study")
    async def put_study(account: str, chat: Id, granted: StudyBudget) -> Study:
        """Learn from a chat's imported history, from where it last stopped."""
        if granted.tokens:
            # Memory may not have heard of a chat that is on by its account's default.
            await database.write(lambda tx: chat_store.ensure(tx, account, chat))
            await check_learnable(account, chat)
        await database.write(lambda tx: history_learner.grant(tx, account, chat, granted.tokens))
        return await get_study(account, chat)

    @router.post(f"{A}/learning")
    async def learn_now(account: str, ask: LearnNow) -> Learning:
        """Start on a chat's waiting messages without waiting for a full batch."""
        await check_learnable(account, ask.chat)
        await database.write(lambda tx: learner.make_due(tx, [chat_key_of(account, ask.chat)]))
        return await get_learning(account)

    @router.get("/reindex")
    async def get_reindexing() -> Reindexing:
        """`waiting` stops counting at 100,000 for each index."""
        return Reindexing(waiting=await read(indexes.backlog))

    @router.post("/reindex")
    async def reindex() -> Reindexing:
        """Empty the index and rebuild it from SQL. Until that ends, recall is partial."""
        await indexes.rebuild()
        return await get_reindexing()
