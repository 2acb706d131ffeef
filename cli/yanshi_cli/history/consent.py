"""The owner's say-so before a model sees any history."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import typer

from yanshi_cli.terminal import show
from yanshi_contracts.memory.distilling import Offer

OfferT = TypeVar("OfferT", bound=Offer)


@dataclass(frozen=True)
class Consent:
    yes: bool
    off_chats: bool

    def choose(self, offers: Sequence[OfferT]) -> OfferT | None:
        """With or without the chats that are off. `--yes` does not answer this question."""
        if not offers[-1].off_chats or self.off_chats:
            return offers[-1]
        show(f"Chats that are off, which no model sees unless you say so: {offers[-1].off_chats}.")
        if not self.yes and ask("Let the model see lines of them, this once?"):
            return offers[-1]
        show("They are left out. --off-chats lets them in.")
        return None if offers[0].off_chats else offers[0]

    def to_send(self, offer: Offer, what: str) -> bool:
        show(
            f"To be sent to the model {offer.model}: {what}.",
            f"That is about {offer.tokens_in:,} tokens in and {offer.tokens_out:,} out"
            + (f", which costs about {offer.cost:.4f}." if offer.cost else "."),
        )
        if self.yes or ask("Send it?"):
            return True
        show("Nothing was sent. --yes sends it without asking.")
        return False


def ask(question: str) -> bool:
    """With nobody at the terminal, the answer is no."""
    return sys.stdin.isatty() and typer.confirm(question)
