"""What an account is called on its app."""

from yanshi_contracts.ingest.lookups import FindNickname
from yanshi_runtime.errors import Outage
from yanshi_runtime.messaging.bus import Bus

_TIMEOUT_S = 1


async def nicknames_of(bus: Bus, account: str) -> tuple[str, ...]:
    """Returns the account's nickname if ingest knows one. A reply does not wait long for it."""
    try:
        found = await bus.ask(FindNickname(account=account), timeout_s=_TIMEOUT_S)
    except Outage:
        return ()
    return (found.name,) if found.name else ()
