"""What is timed. Pages and calls are found from the product, so that no new one is missed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from operator import add
from typing import Any
from urllib.parse import quote, urlencode

from fastapi.routing import iter_route_contexts

from bench.recall.scale import Talk
from bench.wide.made_up import Size, chat_id
from yanshi_console.site.app import page_routes
from yanshi_testkit.running.product import Product

MAIN = "/accounts/main"
NOWHERE = "龘靐"

_PAGES = (
    "/chats?name=聊天12",
    "/chats?cursor=1000",
    "/chats?mode=live",
    "/chats?account=sandbox",
    "/chats/main/{chat}?around={old}",
    "/chats/main/{chat}?before={recent}",
    "/chats/main/{quiet}",
    "/runs?account=sandbox",
    "/runs?chat={chat}",
    "/runs?outcome=unknown",
    "/runs?chat={chat}&outcome=unknown",
    "/runs?verdict=decline",
    "/runs?guard=budget",
    "/talk?with=coach",
    "/personas/twin?version=1",
    "/people?q=成员12",
    "/memories?state=rejected",
    "/memories?q={q}",
    f"/memories?q={NOWHERE}",
)
_CALLS = (
    "/accounts/sandbox/messages",
    "/accounts/sandbox/runs",
    "/accounts/sandbox/sends",
    "/accounts/sandbox/coverage",
    "/accounts/main/messages?order=newest",
    "/accounts/main/messages?chat={chat}&id={old}&id={recent}",
    "/accounts/main/runs?message={recent}",
    "/accounts/main/runs?chat={chat}&message={recent}",
    "/accounts/main/runs?id={run}",
    "/accounts/main/runs?last=15",
    "/accounts/main/sends?state=failed",
    "/accounts/main/contacts?q=成员12",
    "/accounts/main/chats?limit=1000",
)
_COMMANDS = (
    ("why",),
    ("why", "{run}"),
    ("why", "--chat", "{chat}"),
    ("usage",),
    ("persona", "list"),
    ("persona", "history", "twin"),
    ("doctor",),
    ("audit",),
    ("export", "export.jsonl"),
    ("report", "--account", "main"),
)


async def examples(product: Product, size: Size) -> dict[str, str]:
    """A value for each name that an address may hold. They lie in the largest chat."""
    chat = chat_id(0)

    async def first(path: str, **filters: str) -> Mapping[str, Any]:
        found = (await product.get(f"{MAIN}/{path}", chat=chat, limit=1, **filters))["items"]
        return found[0] if found else {"id": "none", "person": "none", "messages": ["none"]}

    talk = Talk()
    said = "".join(talk.sentence() for _ in range(1000))
    run, memory = await first("runs", outcome="sent", order="newest"), await first("memories")
    return {
        "account": "main",
        "chat": chat,
        "quiet": chat_id((size.chats - 1) // 2 * 2),
        "run": run["id"],
        "recent": run["messages"][0],
        "old": (await first("messages"))["id"],
        "id": memory["id"],
        "person": memory["person"],
        "q": Counter(map(add, said, said[1:])).most_common(1)[0][0],
        **dict.fromkeys(("name", "persona"), "twin"),
    }


class _Quoted(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return "none"


def _filled(address: str, values: Mapping[str, str]) -> str:
    quoted = _Quoted({name: quote(value, safe="@") for name, value in values.items()})
    return address.replace(":path}", "}").format_map(quoted)


def pages(values: Mapping[str, str]) -> list[str]:
    routes = iter_route_contexts(page_routes().routes)
    every = [str(route.path) for route in routes if "GET" in (route.methods or ())]
    return [_filled(address, values) for address in (*every, *_PAGES)]


def searches(values: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Words of one and two characters, common and absent, everywhere and in the largest chat."""
    for words in (values["q"][0], values["q"], NOWHERE[0], NOWHERE, "MacBook"):
        yield {"q": words}
        yield {"q": words, "chat": values["chat"]}


def calls(document: Mapping[str, Any], values: Mapping[str, str]) -> Iterator[str]:
    """Each GET with only what it requires, and again for the largest chat where it takes one."""
    for path, operations in document["paths"].items():
        if "get" not in operations:
            continue
        given = [each for each in operations["get"].get("parameters", ()) if each["in"] == "query"]
        query = {
            each["name"]: values.get(each["name"], "none") for each in given if each.get("required")
        }
        variants = [query]
        if any(each["name"] == "chat" for each in given) and "chat" not in query:
            variants.append(query | {"chat": values["chat"]})
        yield from (f"{_filled(path, values)}?{urlencode(each)}".rstrip("?") for each in variants)
    yield from (f"/api/v1{_filled(address, values)}" for address in _CALLS)


def commands(values: Mapping[str, str]) -> list[list[str]]:
    return [[word.format_map(values) for word in command] for command in _COMMANDS]
