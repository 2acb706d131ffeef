"""The API of the names that exports have no id for, and of their links to people."""

from functools import partial

from fastapi import APIRouter

from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.ingest.contacts import Contact
from yanshi_contracts.ingest.history import ExportedName, ListedLink, NameLink
from yanshi_ingest.corrections.placement import Placement, listed_link
from yanshi_ingest.imports import link_store
from yanshi_runtime.database.base import Database

CHAT = "/accounts/{account}/chats/{chat}"


def add_routes(router: APIRouter, database: Database, placement: Placement) -> None:
    @router.get(f"{CHAT}/names")
    async def list_names(account: str, chat: Id) -> Page[ExportedName]:
        """Those in this chat's imported history who are known only by name."""
        return Page(items=await database.read(partial(placement.unlinked, account, chat)))

    @router.get(f"{CHAT}/members")
    async def list_members(account: str, chat: Id) -> Page[Contact]:
        """Those whom a name can be linked to, once for each name that they have had."""
        return Page(items=await database.read(lambda tx: link_store.members(tx, account, chat)))

    @router.get(f"{CHAT}/links")
    async def list_links(account: str, chat: Id) -> Page[ListedLink]:
        """The names that have been linked in this chat."""
        links = await database.read(partial(placement.links, account, chat))
        return Page(items=[listed_link(each) for each in links])

    @router.put(f"{CHAT}/names/{{name}}")
    async def link_name(account: str, chat: Id, name: Id, link: NameLink) -> NameLink:
        """Say who is behind a name. A private talk moves to that person's chat."""
        await placement.link(account, chat, name, link.person)
        return link

    @router.delete(f"{CHAT}/names/{{name}}")
    async def unlink_name(account: str, chat: Id, name: Id) -> ListedLink:
        """Take one link back, with what was learnt from the name's lines."""
        return await placement.unlink(account, chat, name)
