"""What people and chats are called."""

from collections.abc import Callable, Iterable

from yanshi_console.site.client import Api, path
from yanshi_runtime.errors import Outage

_AT_ONCE = 200


class Names(dict[str, str]):
    """Names by id. `unnamed` words an id for which no name is known."""

    is_down = False
    unnamed: Callable[[str], str] = str

    def __missing__(self, id: str) -> str:
        return self.unnamed(id)


async def read_names(api: Api, account: str, ids: Iterable[str | None], chat: str | None) -> Names:
    """Returns the names that ingest knows. An outage is noted, since a page can do without."""
    wanted, names = sorted({each for each in ids if each}), Names()
    address = path("accounts", account, "names")
    for start in range(0, len(wanted), _AT_ONCE):
        some = wanted[start : start + _AT_ONCE]
        try:
            names |= await api.get(address, dict[str, str], id=some, chat=chat)
        except Outage:
            names.is_down = True
            break
    return names
