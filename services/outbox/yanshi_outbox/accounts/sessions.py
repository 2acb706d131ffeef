"""What the outbox keeps of each account's login. It outlives restarts, and replicas share it."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import select

from yanshi_channels.driving.session import State
from yanshi_contracts.outbox.endpoints import AccountIdentified, LoginKind
from yanshi_outbox.sending.limits import NEW_LOGIN, STOP_FOR
from yanshi_outbox.tables import sessions
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.context import ServiceContext


class Session:
    def __init__(self, context: ServiceContext, name: str) -> None:
        self._context = context
        self.name = name
        self.account = context.settings.accounts[name]
        self._token = self.account.token and self.account.token.get_secret_value()
        by_device = self.account.channel.login_key == "app_id"
        login = self.account.app_id if by_device else self._token
        self._is_given = bool(login) or self.account.channel.login is not LoginKind.QR_CODE
        self._basis = hashlib.sha256(f"{self.account.endpoint} {login}".encode()).hexdigest()
        self.state = self.read(None)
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
        """Whether it has ever been logged in, here or before the settings were written."""
        return bool(self.state.self_id or self.state.logged_in_at or self._is_given)

    def read(self, stored: Mapping[str, Any] | None) -> State:
        state = State.model_validate(stored or {})
        if state.basis == self._basis:
            return state
        kept = state.model_dump(include={"logged_in_at", "login_is_old", "stopped_until"})
        return State(basis=self._basis, **kept)

    def load(self, tx: Tx) -> State:
        tx.lock([self.name])
        return self.read(tx.scalar(select(sessions.c.state).where(sessions.c.account == self.name)))

    def change(self, tx: Tx, **values: Any) -> State:
        old = self.load(tx)
        new = State.model_validate(vars(old) | values)
        if new != old:
            tx.upsert(sessions, [{"account": self.name, "state": new.model_dump(mode="json")}])
        if values.keys() & {"app_id", "self_id"}:
            who = new.model_dump(include={"app_id", "self_id", "self_name"})
            self._context.journal.emit(tx, [AccountIdentified(account=self.name, **who)])
        tx.after_commit(lambda: setattr(self, "state", new))
        return new

    def update_guards(self, tx: Tx) -> State:
        """End the guards that have run out, and keep the others within their full length.

        A clock that steps back then neither revives a guard nor stretches it.
        """
        state, now = self.load(tx), self._context.clock.now()
        values: dict[str, Any] = {}
        if (until := state.stopped_until) is not None:
            values["stopped_until"] = min(until, now + STOP_FOR) if now < until else None
        if (at := state.logged_in_at) is not None:
            values["logged_in_at"] = min(at, now)
            values["login_is_old"] = state.login_is_old or now >= at + NEW_LOGIN
        return self.change(tx, **values) if values else state

    async def keep(self, **values: Any) -> None:
        await self._context.database.write(lambda tx: self.change(tx, **values))

    async def identified(self, self_id: str, self_name: str | None) -> None:
        await self.keep(self_id=self_id, self_name=self_name)


class Sessions(Mapping[str, Session]):
    def __init__(self, context: ServiceContext) -> None:
        self._context = context
        self._sessions = {name: Session(context, name) for name in context.settings.accounts}

    def __getitem__(self, name: str) -> Session:
        return self._sessions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sessions)

    def __len__(self) -> int:
        return len(self._sessions)

    async def refresh(self) -> None:
        rows = await self._context.database.read(lambda tx: tx.rows(select(sessions)))
        for name, stored in rows:
            if name in self:
                self[name].state = self[name].read(stored)

    async def __aenter__(self) -> None:
        await self.refresh()

    async def __aexit__(self, *_: object) -> None:
        pass
