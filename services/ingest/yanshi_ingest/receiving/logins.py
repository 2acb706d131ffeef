"""Who is behind each account, and when it was last heard from."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import select

from yanshi_channels.decoding.decoded import Me
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.endpoints import AccountIdentified
from yanshi_ingest.tables import logins
from yanshi_runtime.database.transaction import AnyRow, Tx
from yanshi_runtime.service.context import ServiceContext

_NOTE_EVERY = timedelta(minutes=1)
_SUSPECT_SILENCE = timedelta(hours=24)
_ALL = select(logins)


class Logins:
    """A copy of the table in memory, since every callback needs it."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._accounts = context.settings.accounts
        self._heard_at: dict[str, datetime | None] = {}
        self._me: dict[str, Me] = {}
        self._by_app_id: dict[str, list[str]] = {}
        self._remember(())

    async def __aenter__(self) -> None:
        await self.refresh()

    async def __aexit__(self, *_: object) -> None:
        pass

    def _reload(self, tx: Tx) -> None:
        rows = tx.rows(_ALL)
        tx.after_commit(lambda: self._remember(rows))

    async def refresh(self) -> None:
        self._remember(await self._context.database.read(lambda tx: tx.rows(_ALL)))

    def me(self, account: str) -> Me:
        return self._me[account]

    def heard_at(self, account: str) -> datetime | None:
        return self._heard_at.get(account)

    def account_for(self, hooked: str, app_id: str | None) -> str | None:
        """Accounts that share a hook secret or a token share a URL. The app id picks among them."""
        named = self._by_app_id.get(app_id or "", [])
        if app_id is None or hooked in named:
            return hooked
        door = self._accounts[hooked]
        for name in named:
            account = self._accounts[name]
            if account.hook_secret == door.hook_secret or (
                door.token and account.token == door.token
            ):
                return name
        return None

    def note_heard(self, tx: Tx, self_ids: Mapping[str, str | None], now: datetime) -> None:
        due = {
            account: self_id or self._me[account].id
            for account, self_id in sorted(self_ids.items())
            if self_id not in (None, self._me[account].id)
            or (last := self.heard_at(account)) is None
            or abs(now - last) > _NOTE_EVERY
        }

        def remember() -> None:
            """These alone: a reload for each would grow with the square of the accounts."""
            for account, self_id in due.items():
                self._me[account] = self._me[account]._replace(id=self_id)
                self._heard_at[account] = now

        if due:
            rows = [{"account": name, "self_id": id, "heard_at": now} for name, id in due.items()]
            tx.upsert(logins, rows)
            tx.after_commit(remember)

    def note_identified(self, tx: Tx, events: Sequence[AccountIdentified]) -> None:
        for event in events:
            if len(known := event.model_dump(exclude_none=True)) > 1:
                tx.upsert(logins, [known])
        self._reload(tx)

    def alert_of_silence(self, tx: Tx) -> None:
        """An endpoint can call a login online while nothing comes through it."""
        now = self._context.clock.now()
        if now - self._context.restored_at < _SUSPECT_SILENCE:
            # What was heard since the backup is not in it.
            return
        alerts = [
            OwnerAlerted(
                account=row.account,
                cause=f"silence:{row.heard_at.isoformat()}",
                title=f"{row.account} 已经一天没有收到消息",
                body="登录可能已经失效。请运行 yanshi doctor。",
                at=now,
            )
            for row in tx.rows(_ALL.where(logins.c.heard_at < now - _SUSPECT_SILENCE))
            if (account := self._accounts.get(row.account)) and account.channel.silence_is_suspect
        ]
        self._context.journal.emit(tx, alerts)

    def _remember(self, rows: Sequence[AnyRow]) -> None:
        known = {row.account: row for row in rows}
        by_app_id: dict[str, list[str]] = {}
        for name, account in self._accounts.items():
            stored = dict(known[name]._mapping) if name in known else {}
            self._me[name] = Me(stored.get("self_id") or account.self_id, stored.get("self_name"))
            for app_id in filter(None, {account.app_id, stored.get("app_id")}):
                by_app_id.setdefault(app_id, []).append(name)
        self._heard_at = {row.account: row.heard_at for row in rows}
        self._by_app_id = by_app_id
