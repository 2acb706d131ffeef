"""The accounts that the first run can write: each channel's `example`, with its blanks filled."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args

from yanshi_runtime.channels import Endpoint, channel

_BLANK = "YOUR-"
_ADDRESSES = ("url", "proxy")


@dataclass(frozen=True)
class AccountPreset:
    name: str
    """The account's usual name."""
    lines: str
    table: dict[str, Any]
    """The account's keys, of which the blanks start with `YOUR-`."""
    other_lines: str
    """The lines above the account's table. They name an address, so no page writes them."""

    @property
    def blanks(self) -> list[str]:
        """The keys that the owner gives. An address is never one."""
        return [
            key
            for key, value in self.table.items()
            if _BLANK in str(value) and not key.endswith(_ADDRESSES)
        ]

    def filled(self, given: dict[str, str]) -> dict[str, Any]:
        """Returns the account's table. A blank that was not given is left out."""
        table = {key: value for key, value in self.table.items() if _BLANK not in str(value)}
        for key in self.blanks:
            if value := given.get(key):
                table[key] = [value] if isinstance(self.table[key], list) else value
        return table


@cache
def account_presets() -> dict[str, AccountPreset]:
    """Returns the presets by their endpoint."""
    presets = {}
    for endpoint in get_args(Endpoint):
        if lines := channel(endpoint).example:
            [(name, table)] = tomllib.loads(lines)["accounts"].items()
            above = lines.partition("[accounts.")[0].strip()
            presets[endpoint] = AccountPreset(name, lines, table, above)
    return presets
