"""What the outbox keeps of each account's login. It outlives restarts, and replicas share it."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from yanshi_channels.driving.login import LoginRecord
from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.outbox.endpoints import AccountIdentified, LoginKind
from yanshi_outbox.accounts import store
from yanshi_outbox.sending.limits import NEW_LOGIN, STOP_FOR
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.messaging.journal import Journal
from yanshi_runtime.settings.accounts import Account
from yanshi_runtime.settings.root import Settings

_MAX_CHATS = 2000


class StoredLogin:
    """One account's login: what the settings give, and what is stored over it."""

    def __init__(
        self, name: str, account: Account, database: Database, clock: Clock, journal: Journal
    ) -> None:
        self._database = database
        self._clock = clock
        self._journal = journal
        self.name = name
        self.account = account
        self._token = self.account.token and self.account.token.get_secret_value()
        by_device = self.account.channel.login_key == "app_id"
        login = self.account.app_id if by_device else self._token
        self._is_given = bool(login) or self.account.channel.login is not LoginKind.QR_CODE
        self._basis = hashlib.sha256(f"{self.account.endpoint} {login}".encode()).hexdigest()
        self.state = self.in_force(LoginRecord())
        """As last seen. Decide inside a transaction by `load`."""

    @property
    def app_id(self) -> str | None:
        return self.state.app_id or self.account.app_id

    @property
    def token(self) -> str | None:
        return self.state.token or self._token or None

    @property
    def self_id(self) -> str | None:
        return self.state.self_id or self.account.self_id

    @property
    def has_login(self) -> bool:
        """Whether the account has ever been logged in, here or before the settings were written."""
        return bool(self.state.self_id or self.state.logged_in_at or self._is_given)

    def in_force(self, state: LoginRecord) -> LoginRecord:
        """Returns a stored record, less its login if the settings now name another."""
        if state.basis == self._basis:
            return state
        kept = state.model_dump(include={"logged_in_at", "login_is_old", "stopped_until"})
        return LoginRecord(basis=self._basis, **kept)

    def load(self, tx: Tx) -> LoginRecord:
        return self.in_force(store.lock_login(tx, self.name))

    def change(self, tx: Tx, **values: Any) -> LoginRecord:
        old = self.load(tx)
        new = LoginRecord.model_validate(vars(old) | values)
        if new != old:
            store.save_login(tx, self.name, new)
        if values.keys() & {"app_id", "self_id"}:
            who = new.model_dump(include={"app_id", "self_id", "self_name"})
            self._journal.emit(tx, [AccountIdentified(account=self.name, **who)])
        tx.after_commit(lambda: setattr(self, "state", new))
        return new

    def update_guards(self, tx: Tx) -> LoginRecord:
        """End the guards that have run out, and keep the others within their full length.

        A clock that steps back then neither revives a guard nor stretches it.
        """
        state, now = self.load(tx), self._clock.now()
        values: dict[str, Any] = {}
        if (until := state.stopped_until) is not None:
            values["stopped_until"] = min(until, now + STOP_FOR) if now < until else None
        if (at := state.logged_in_at) is not None:
            values["logged_in_at"] = min(at, now)
            values["login_is_old"] = state.login_is_old or now >= at + NEW_LOGIN
        return self.change(tx, **values) if values else state

    async def keep(self, **values: Any) -> None:
        await self._database.write(lambda tx: self.change(tx, **values))

    async def keep_extras(self, **values: str) -> None:
        await self._database.write(lambda tx: self.change(tx, extras=self.load(tx).extras | values))

    async def keep_chats(self, chats: Mapping[str, str]) -> None:
        def add(tx: Tx) -> None:
            known = [*self.load(tx).chats.items(), *chats.items()]
            self.change(tx, chats=dict(known[-_MAX_CHATS:]))

        await self._database.write(add)

    async def identified(self, self_id: str, self_name: str | None) -> None:
        await self.keep(self_id=self_id, self_name=self_name)


class Logins(Mapping[str, StoredLogin]):
    """Every account's login, by the account's name."""

    def __init__(
        self, settings: Settings, database: Database, clock: Clock, journal: Journal
    ) -> None:
        self._database = database
        self._logins = {
            name: StoredLogin(name, account, database, clock, journal)
            for name, account in settings.accounts.items()
        }

    def __getitem__(self, name: str) -> StoredLogin:
        return self._logins[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._logins)

    def __len__(self) -> int:
        return len(self._logins)

    def erase(self, tx: Tx, act: WordsWithdrawn) -> None:
        """Takes an erased person out of the stored chats, even of a login that is not in force."""
        if not act.erases_person:
            return
        stored = store.lock_login(tx, act.account)
        chats = {id: chat for id, chat in stored.chats.items() if chat != act.person}
        if chats != stored.chats:
            kept = stored.model_copy(update={"chats": chats})
            store.save_login(tx, act.account, kept)
            if login := self.get(act.account):
                tx.after_commit(lambda: setattr(login, "state", login.in_force(kept)))

    async def refresh(self) -> None:
        records = await self._database.read(store.all_logins)
        for name, stored in records.items():
            if name in self:
                self[name].state = self[name].in_force(stored)

    async def __aenter__(self) -> None:
        await self.refresh()

    async def __aexit__(self, *_: object) -> None:
        pass
