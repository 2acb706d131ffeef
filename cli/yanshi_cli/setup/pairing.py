"""`yanshi login` for a bot: finds the owner's id by a code, and writes it into the settings."""

import time
from pathlib import Path

import typer

from yanshi_cli.terminal import show
from yanshi_contracts.ingest.pairing import Claimant, Pairing, PairingState
from yanshi_contracts.outbox.endpoints import AccountStatus
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.settings.editing.owners import accounts_to_serve, write_owner
from yanshi_runtime.settings.root import Settings

_POLL_S = 0.5


def pair(config: Path, settings: Settings, bot: str) -> None:
    client = ApiClient(settings)
    owner = _await_claimant(client, bot)
    served = ", ".join(accounts_to_serve(settings, bot))
    show(f"The code came from {owner.name!r}, whose id is {owner.id}.")
    show(f"They would command the twin and read its inbox, for: {served}.")
    if not typer.confirm("Is that you?"):
        raise SetupError("cli.setup.not_confirmed")
    if not config.is_file():
        raise SetupError("cli.setup.set_owner_yourself", account=bot, id=owner.id, chat=owner.chat)
    write_owner(config, settings, bot, owner)
    show(f"{config} now names you as the owner.")
    try:
        client.call("POST", "/settings/reload")
    except SetupError as error:
        show(f"{error} The change takes effect at the next start.")
    else:
        show("Yanshi is starting again with it. Then send the bot 帮助.")


def _await_claimant(client: ApiClient, bot: str) -> Claimant:
    path = f"/accounts/{bot}"
    status = AccountStatus.model_validate(client.call("GET", f"{path}/status", check=True))
    pairing = Pairing.model_validate(client.call("POST", f"{path}/pairing"))
    code, name = pairing.code, status.self_name or "the bot"
    show(f"Within ten minutes, send {name} this code in a private chat: {code}")
    while pairing.claimant is None:
        time.sleep(_POLL_S)
        pairing = Pairing.model_validate(client.call("GET", f"{path}/pairing"))
        if pairing.state is PairingState.EXPIRED or pairing.code != code:
            raise SetupError("cli.setup.pairing_expired")
    return pairing.claimant
