"""Finds the chat that `--chat` means, by its id, the owner's remark, or its name."""

from collections.abc import Iterable

from yanshi_prompts.transcript import as_data
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient

_SUGGESTED = 5


def chat_id(client: ApiClient, accounts: Iterable[str], given: str) -> str:
    """Returns the id of the one chat that is so called. It never guesses between two."""
    accounts = list(accounts)
    near = {
        chat["id"]: chat["name"]
        for account in accounts
        for chat in client.call("GET", f"/accounts/{account}/chats", q=given[:200], limit=100)[
            "items"
        ]
    }
    if given in near:
        return given
    exact = [id for id, name in near.items() if name.casefold() == given.strip().casefold()]
    exact = exact or [
        contact["id"]
        for account in accounts
        for contact in client.call("GET", f"/accounts/{account}/contacts", q=given[:200])["items"]
        if contact["name"] == given
    ]
    if len(exact) == 1:
        return str(exact[0])
    if exact:
        raise SetupError("cli.several_chats", name=given, ids=exact[:_SUGGESTED])
    if _has_runs(client, accounts, given):
        return given
    if near:
        names = [as_data(name or id) for id, name in near.items()][:_SUGGESTED]
        raise SetupError("cli.no_chat_but", name=given, names=names)
    raise SetupError("cli.no_chat", name=given)


def _has_runs(client: ApiClient, accounts: Iterable[str], chat: str) -> bool:
    """Whether a chat has runs, as one can that has no message: an erased one, for instance."""
    pages = (client.call("GET", f"/accounts/{each}/runs", chat=chat, limit=1) for each in accounts)
    return bool(chat) and any(page["items"] for page in pages)
