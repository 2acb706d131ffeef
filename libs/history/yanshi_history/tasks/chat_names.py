"""Finds the chat that `--chat` means, by its id, the owner's remark, or its name."""

from collections.abc import Iterable, Sequence

from yanshi_contracts.ingest.browsing import ListedChat
from yanshi_prompts.transcript import as_data
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient

_SUGGESTED = 5
_MAX_QUERY_CHARS = 200


def chat_id(client: ApiClient, accounts: Iterable[str], given: str) -> str:
    """Returns the id of the one chat that is so called. It never guesses between two."""
    accounts = list(accounts)
    if any(is_chat(client, account, given) for account in accounts):
        return given
    called = [chat for account in accounts for chat in chats_called(client, account, given)]
    near = [] if called else [c for account in accounts for c in _search(client, account, given)]
    alike = [chat for chat in near if chat.name.casefold() == given.strip().casefold()]
    return the_one_of(called or alike, given, near)


def is_chat(client: ApiClient, account: str, chat: str) -> bool:
    """Whether this id has messages, or only runs, as an erased chat has."""
    return bool(chat) and any(
        client.call("GET", f"/accounts/{account}/{kind}", chat=chat, limit=1)["items"]
        for kind in ("lines", "runs")
    )


def chats_called(client: ApiClient, account: str, name: str) -> list[ListedChat]:
    """Returns the chats with just this name or remark."""
    if not name:
        return []
    contacts = client.call("GET", f"/accounts/{account}/contacts", q=name[:_MAX_QUERY_CHARS])
    ids = [each["id"] for each in contacts["items"] if name in (each["name"], each["remark"])]
    chats = [chat for chat in _search(client, account, name) if chat.name == name]
    if ids:
        by_id = client.call("GET", f"/accounts/{account}/chats", id=ids)["items"]
        chats += [ListedChat(**each) for each in by_id]
    return list({chat.id: chat for chat in chats}.values())


def the_one_of(found: Sequence[ListedChat], given: str, near: Sequence[ListedChat] = ()) -> str:
    """Returns the id of the only chat found, or says what to give instead."""
    ids = list(dict.fromkeys(chat.id for chat in found))
    if len(ids) > 1:
        raise SetupError("history.tasks.several_chats", name=given, ids=ids[:_SUGGESTED])
    if ids:
        return ids[0]
    if near:
        names = [as_data(chat.name or chat.id) for chat in near[:_SUGGESTED]]
        raise SetupError("history.tasks.no_chat_but", name=given, names=names)
    raise SetupError("history.tasks.no_chat", name=given)


def _search(client: ApiClient, account: str, words: str) -> list[ListedChat]:
    page = client.call("GET", f"/accounts/{account}/chats", q=words[:_MAX_QUERY_CHARS])
    return [ListedChat(**each) for each in page["items"]]
