"""The routes of the schedules page."""

import hashlib
import secrets
from datetime import datetime

from fastapi import APIRouter
from fastapi.responses import Response

from yanshi_console.pages.schedules.timing import REPEATS, cron_for, in_words
from yanshi_console.site.dependencies import FormVisit, PageVisit
from yanshi_console.site.parts import part, rows_of
from yanshi_console.site.visit import Visit
from yanshi_contracts.ingest.browsing import ListedChat, SetChat
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.schedules import PlanBody, Schedule
from yanshi_runtime.errors import BadInput

router = APIRouter()


@router.get("/schedules")
async def show(visit: PageVisit) -> Response:
    api, query = visit.api, visit.query
    waiting = await part(
        api.page(visit.at("schedules"), Schedule, limit=30, cursor=query.get("cursor"))
    )
    chats = sorted({each.chat for each in rows_of(waiting)})
    return await visit.render(
        "schedules/page.html",
        waiting=waiting,
        names=api.names(visit.account, chats),
        modes=_modes(visit, chats),
        choices=api.page(visit.at("chats"), ListedChat, q=query.get("q"), limit=30),
        repeats=REPEATS,
        nonce=secrets.token_hex(8),
        in_words=in_words,
    )


@router.post("/schedules")
async def add(visit: FormVisit) -> Response:
    if not visit.text("text") or not visit.text("chat"):
        raise BadInput(visit.t("schedules.incomplete"))
    cron = visit.text("cron") or None
    at = None if cron else _time(visit)
    if at is not None:
        cron = cron_for(visit.text("repeat"), at)
    when = {"cron": cron, "starts_at": at} if cron else {"at": at}
    what = "compose" if visit.text("what") == "compose" else "say"
    plan = when | {what: visit.text("text"), "if_late": visit.text("if_late")}
    address = visit.at("chats", visit.text("chat"), "schedules")
    # The same form sent twice makes one schedule. Edited in between, it makes two.
    key = hashlib.sha256(repr((visit.text("nonce"), plan)).encode()).hexdigest()[:32]
    await visit.api.call("POST", address, PlanBody.model_validate(plan), key=key)
    return visit.done("schedules.added")


@router.post("/schedules/{id}/delete")
async def delete(visit: FormVisit, id: str) -> Response:
    await visit.api.call("DELETE", visit.at("chats", visit.text("chat"), "schedules", id))
    return visit.done("done.deleted")


def _time(visit: Visit) -> datetime:
    try:
        return datetime.fromisoformat(visit.text("at")).replace(tzinfo=visit.now.tzinfo)
    except ValueError:
        raise BadInput(visit.t("schedules.no_time")) from None


async def _modes(visit: Visit, chats: list[str]) -> dict[str, Mode]:
    found = await visit.api.items(visit.at("settings"), SetChat, chat=chats) if chats else []
    return {each.chat: each.mode for each in found}
