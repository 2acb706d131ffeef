"""The owner's say-so before a model sees any history."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

import typer

from yanshi_cli.history.archive import Archive
from yanshi_cli.terminal import show
from yanshi_contracts.personas import Mode
from yanshi_runtime.settings.models import Role


@dataclass(frozen=True)
class Consent:
    yes: bool
    off_chats: bool

    def withheld(self, archive: Archive, chats: Iterable[str]) -> set[str]:
        """Those of `chats` that no model may see. `--yes` does not answer this question."""
        if self.off_chats:
            return set()
        settings = {chat: archive.client.call("GET", archive.path("chats", chat)) for chat in chats}
        if not (off := {chat for chat in settings if settings[chat]["mode"] == Mode.OFF}):
            return off
        show(f"Chats that are off, which no model sees unless you say so: {len(off)}.")
        if not self.yes and ask("Let the model see lines of them, this once?"):
            return set()
        show("They are left out. --off-chats lets them in.")
        return off

    def to_send(self, archive: Archive, role: Role, what: str, tokens: tuple[int, int]) -> bool:
        model = archive.settings.models.resolve(role)
        assert model is not None
        price = archive.settings.models.prices.get(model.model or "")
        cost = price and (tokens[0] * price.input + tokens[1] * price.output) / 1e6
        show(
            f"To be sent to the model {model.model}: {what}.",
            f"That is about {tokens[0]:,} tokens in and {tokens[1]:,} out"
            + (f", which costs about {cost:.4f}." if cost else "."),
        )
        if self.yes or ask("Send it?"):
            return True
        show("Nothing was sent. --yes sends it without asking.")
        return False


def ask(question: str) -> bool:
    """With nobody at the terminal, the answer is no."""
    return sys.stdin.isatty() and typer.confirm(question)
