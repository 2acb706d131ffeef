"""A line of the form for each chat: what the owner confirmed, or else what is proposed."""

import asyncio
from dataclasses import dataclass

from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.common.base import Page
from yanshi_contracts.ingest.proposals import Proposal
from yanshi_contracts.judge.owner.about import USUAL_CIRCLES, Circle, Relation

_CHATS_A_PAGE = 30


@dataclass(frozen=True)
class Row:
    shown: Proposal
    is_confirmed: bool

    @property
    def is_proposed(self) -> bool:
        """There is a guess that the owner has not seen to."""
        guess = self.shown
        return not self.is_confirmed and bool(guess.relation or guess.calls_them or guess.circle)


@dataclass(frozen=True)
class Screen:
    page: Page[Proposal]
    rows: list[Row]
    circles: list[str]


async def read_screen(request: PageRequest) -> Screen:
    api, query = request.api, request.query
    wanted = {"q": query.get("q"), "cursor": query.get("cursor"), "limit": _CHATS_A_PAGE}
    page, circles = await asyncio.gather(
        api.page(request.at("proposals"), Proposal, **wanted),
        api.items(request.at("circles"), Circle),
    )
    people = [each.chat for each in page.items if not each.in_group]
    relations = await api.items(request.at("relations"), Relation, person=people) if people else []
    by_person = {each.person: each for each in relations}
    circle_of = {chat: circle.name for circle in circles for chat in circle.chats}
    rows = [_row(each, by_person.get(each.chat), circle_of.get(each.chat)) for each in page.items]
    names = dict.fromkeys([*USUAL_CIRCLES, *(circle.name for circle in circles)])
    return Screen(page, rows, list(names))


def _row(proposal: Proposal, relation: Relation | None, circle: str | None) -> Row:
    if relation is not None:
        confirmed = relation.model_dump(exclude={"person"}) | {"circle": circle or ""}
        return Row(proposal.model_copy(update=confirmed), is_confirmed=True)
    if circle is not None:
        return Row(proposal.model_copy(update={"circle": circle}), is_confirmed=proposal.in_group)
    return Row(proposal, is_confirmed=False)
