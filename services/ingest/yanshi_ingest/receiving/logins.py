"""Who is behind each account, and when it was last heard from."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from yanshi_channels.decoding.decoded import Me
from yanshi_contracts.common.words import say
from yanshi_contracts.ingest.lookups import FindNickname, Nickname
from yanshi_contracts.outbox.alerts import OwnerAlerted
from yanshi_contracts.outbox.endpoints import AccountIdentified
from yanshi_ingest.receiving import login_store
from yanshi_ingest.tables import LoginRow
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.root import Settings

_NOTE_EVERY = timedelta(minutes=1)
_SUSPECT_SILENCE = timedelta(hours=24)
_NOTHING_KNOWN = LoginRow(account="", app_id=None, self_id=None, self_name=None, heard_at=None)


class Logins:
    """A copy of the table in memory, since every callback needs it."""

    def __init__(self, settings: Settings, database: Database, journal: Journal) -> None:
        self._database = database
        self._journal = journal
        self._accounts = settings.accounts
        self._heard_at: dict[str, datetime | None] = {}
        self._me: dict[str, Me] = {}
        self._by_app_id: dict[str, list[str]] = {}
        self._remember(())

    async def __aenter__(self) -> None:
        await self.refresh()

    async def __aexit__(self, *_: object) -> None:
        pass

    def _reload(self, tx: Tx) -> None:
        rows = login_store.all_logins(tx)
        tx.after_commit(lambda: self._remember(rows))

    async def refresh(self) -> None:
        self._remember(await self._database.read(login_store.all_logins))

    def me(self, account: str) -> Me:
        return self._me[account]

    async def nickname(self, request: FindNickname) -> Nickname:
        me = self._me.get(request.account)
        return Nickname(name=me.name if me else None)

    def heard_at(self, account: str) -> datetime | None:
        return self._heard_at.get(account)

    def account_for(self, hooked: str, app_id: str | None) -> str | None:
        """Returns the account with this app id, among those that share the hook's URL."""
        named = self._by_app_id.get(app_id or "", [])
        if app_id is None or hooked in named:
            return hooked
        addressed = self._accounts[hooked]
        for name in named:
            account = self._accounts[name]
            if account.hook_secret == addressed.hook_secret or (
                addressed.token and account.token == addressed.token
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
            """Updates only the due accounts: reloading all would be quadratic."""
            for account, self_id in due.items():
                self._me[account] = self._me[account]._replace(id=self_id)
                self._heard_at[account] = now

        if due:
            login_store.note_heard(tx, due, now)
            tx.after_commit(remember)

    def note_identified(self, tx: Tx, events: Sequence[AccountIdentified]) -> None:
        for event in events:
            login_store.note_identified(tx, event)
        self._reload(tx)

    def alert_of_silence(self, tx: Tx, now: datetime, restored_at: datetime) -> None:
        """Alerts the owners of silent accounts, which an endpoint may still call online."""
        if now - restored_at < _SUSPECT_SILENCE:
            # What was heard since the backup is not in it.
            return
        alerts = [
            OwnerAlerted(
                account=row.account,
                cause=f"silence:{row.heard_at.isoformat()}",
                title=say("zh", "ingest.receiving.silent_title", account=row.account),
                body=say("zh", "ingest.receiving.silent_body"),
                at=now,
            )
            for row in login_store.all_logins(tx)
            if row.heard_at and now - row.heard_at > _SUSPECT_SILENCE
            if (account := self._accounts.get(row.account)) and account.channel.silence_is_suspect
        ]
        self._journal.emit(tx, alerts)

    def _remember(self, rows: Sequence[LoginRow]) -> None:
        known = {row.account: row for row in rows}
        by_app_id: dict[str, list[str]] = {}
        for name, account in self._accounts.items():
            stored = known.get(name) or _NOTHING_KNOWN
            self._me[name] = Me(stored.self_id or account.self_id, stored.self_name)
            for app_id in filter(None, {account.app_id, stored.app_id}):
                by_app_id.setdefault(app_id, []).append(name)
        self._heard_at = {row.account: row.heard_at for row in rows}
        self._by_app_id = by_app_id
