"""`yanshi login`: the outbox talks to the endpoint, and this shows how far it has come."""

import select
import sys
import time

import segno

from yanshi_cli.terminal import show
from yanshi_contracts.outbox.endpoints import AccountStatus, LoginKind, LoginState, LoginStep
from yanshi_runtime.errors import NotFound, SetupError
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.settings.root import Settings

_POLL_S = 5
"""The pace that GeWe and WeChatPadPro ask for. iLink holds each call until something happens."""
_CODE_LASTS_S = 240
_CODES = 3
_SAYINGS = {
    LoginState.SCANNED: "Scanned. Confirm on the phone. If it shows a code, type it here.",
    LoginState.NEEDS_CHECK: "The endpoint wants a check first. Scan this with its own app.",
    LoginState.EXPIRED: "The code has expired.",
}


class Login:
    def __init__(self, settings: Settings, name: str) -> None:
        try:
            self._account = settings.account(name)
        except NotFound as error:
            raise SetupError(error.phrase) from None
        self.is_bot = self._account.channel.login is LoginKind.PAIRING
        self._settings = settings
        self._name = name
        self._client = ApiClient(settings)
        self._path = f"/accounts/{name}"

    def run(self, *, again: bool) -> None:
        for _ in range(_CODES):
            step = self._await_scan(self._post("login", again=again))
            if step.state is LoginState.DONE:
                return self._finish(step)
            again = False
        raise SetupError("cli.setup.not_scanned")

    def register_callback(self) -> None:
        self._client.call("POST", f"{self._path}/callback")
        show(f"GeWe now delivers to {self._settings.public_url}.")

    def resume(self) -> None:
        self._client.call("POST", f"{self._path}/resume")
        show(f"{self._name} may send again.")

    def _post(self, call: str, **body: object) -> LoginStep:
        return LoginStep.model_validate(self._client.call("POST", f"{self._path}/{call}", body))

    def _await_scan(self, step: LoginStep) -> LoginStep:
        _draw(step, f"Scan this with the WeChat of {self._name}.")
        deadline, code = time.monotonic() + _CODE_LASTS_S, None
        while time.monotonic() < deadline:
            asked_at, before = time.monotonic(), step.state
            step = self._post("login/check", ticket=step.ticket, code=code)
            if step.state is not before and step.state in _SAYINGS:
                _draw(step, _SAYINGS[step.state])
            if step.state in (LoginState.DONE, LoginState.EXPIRED):
                break
            if step.state is LoginState.NEEDS_CODE:
                code = _ask_for_code()
            elif step.state is before:
                code = _typed_within(asked_at + _POLL_S - time.monotonic()) or code
        return step

    def _finish(self, step: LoginStep) -> None:
        status = AccountStatus.model_validate(self._client.call("GET", f"{self._path}/status"))
        show(f"Logged in as {status.self_name or status.self_id}.")
        if step.scanned_by:
            show(f'To make this the owner\'s chat: owner_chat = "{self._name}/{step.scanned_by}"')
        else:
            show("A new device often drops once in its first night. Log in again if it does.")
        if self._account.channel.callbacks is None:
            return
        if self._settings.public_url:
            self.register_callback()
        else:
            command = f"yanshi login {self._name} --callback"
            show(f"For messages to arrive, set public_url, restart, and run `{command}`.")


def _draw(step: LoginStep, saying: str) -> None:
    show(saying)
    if step.qr:
        segno.make_qr(step.qr).terminal(compact=True)
        show(f"It reads: {step.qr}")


def _ask_for_code() -> str:
    try:
        return input("The digits on the phone: ").strip()
    except EOFError:
        raise SetupError("cli.setup.needs_terminal") from None


def _typed_within(seconds: float) -> str | None:
    """Returns a line if one is typed in time.

    GeWe does not say when it needs the phone's code, so one may be typed at any time.
    """
    seconds = max(0, seconds)
    if sys.platform == "win32":
        import msvcrt

        time.sleep(seconds)
        return input().strip() if msvcrt.kbhit() else None
    if not sys.stdin.isatty():
        time.sleep(seconds)
    elif select.select([sys.stdin], [], [], seconds)[0]:
        return str(sys.stdin.readline()).strip()
    return None
