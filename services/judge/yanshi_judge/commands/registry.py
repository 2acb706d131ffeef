"""Every command that a judge knows: its own, and those in the user's folder."""

import runpy
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from yanshi_contracts.ingest.messages import MessageArchived
from yanshi_judge.commands import Command, Place, bare
from yanshi_judge.commands.built_in import (
    about,
    countdowns,
    digest,
    group,
    inbox,
    lessons,
    owners,
    ranking,
    telling,
)
from yanshi_judge.commands.built_in.core import COMMANDS
from yanshi_runtime.errors import SetupError

_BUILT_IN = (countdowns, ranking, digest, group, owners, about)


class Registry:
    def __init__(self, folder: Path | None = None) -> None:
        self.named = COMMANDS | inbox.COMMANDS | telling.COMMANDS | lessons.COMMANDS
        for module in _BUILT_IN:
            self.named |= _commands_in(module.__name__.rpartition(".")[2], vars(module))
        self.named |= dict(_from_folder(folder) if folder else ())
        self._heard = {
            (place, is_on): [
                (name, each)
                for name, each in self.named.items()
                if place in each.places
                and (is_on or not each.optional or place is Place.OWNER_CHAT)
            ]
            for place in Place
            for is_on in (False, True)
        }

    def recognise(
        self,
        message: MessageArchived,
        aliases: tuple[str, ...],
        *,
        from_owner: bool,
        switched_on: bool = False,
    ) -> str | None:
        place = Place.of(in_group=message.in_group, from_owner=from_owner)
        text = bare(message.text, aliases, to_twin=message.mentions_me)
        heard = self._heard[place, switched_on]
        return next((n for n, c in heard if c.kind == message.kind and c.matches(text)), None)

    def helps(self, place: Place) -> list[str]:
        return [each.help for _, each in self._heard[place, True] if each.help]


def _commands_in(module: str, names: Mapping[str, Any]) -> dict[str, Command]:
    return {f"{module}.{name}": each for name, each in names.items() if isinstance(each, Command)}


def _from_folder(folder: Path) -> Iterator[tuple[str, Command]]:
    if not folder.is_dir():
        raise SetupError("judge.commands.no_folder", folder=folder)
    for path in sorted(folder.glob("[!_.]*.py")):
        try:
            found = _commands_in(f"user.{path.stem}", runpy.run_path(str(path), run_name=path.stem))
        except Exception as error:
            raise SetupError(
                "judge.commands.not_loaded", path=path, kind=type(error).__name__, cause=error
            ) from None
        if not found:
            raise SetupError("judge.commands.no_command", path=path)
        yield from found.items()
