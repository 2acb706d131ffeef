"""Pairing: a bot learns its owner's id from a code that they send it."""

from enum import StrEnum

from pydantic import AwareDatetime

from yanshi_contracts.common.base import Contract


class PairingState(StrEnum):
    WAITING = "waiting"
    CLAIMED = "claimed"
    """Someone sent the code. They are the owner only once the settings say so."""
    EXPIRED = "expired"
    """Its time or its tries are used up."""


class Claimant(Contract):
    id: str
    name: str
    chat: str
    """Their private chat with the bot."""


class Pairing(Contract):
    state: PairingState
    code: str
    until: AwareDatetime
    claimant: Claimant | None = None
