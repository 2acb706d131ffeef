"""The QR login. The form carries its ticket, and asks again until the phone has confirmed."""

from contextlib import suppress

import segno
from starlette.responses import Response

from yanshi_console.site.client import parsed
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.outbox.endpoints import LoginCheck, LoginStart, LoginState, LoginStep
from yanshi_runtime.errors import BadInput, Outage

_POLL_S = 5
"""The pace that GeWe and WeChatPadPro ask for."""
_POLLS = 48
_MAX_QR_CHARS = 1000


async def begin(request: PageRequest) -> Response:
    start = LoginStart(again=bool(request.text("again")))
    try:
        step = parsed(await request.api.call("POST", request.at("login"), start), LoginStep)
    except BadInput as error:
        reason = error.phrase.arguments.get("reason", {})
        if not reason.get("code", "").endswith(".logged_in"):
            raise
        # The phone confirmed an earlier scan after its page was closed.
        return await request.render("start/half_in.html")
    if start.again:
        # So that the checklist knows at once that the account is logged out.
        with suppress(BadInput, Outage):
            await request.api.call("GET", request.at("status"), check="true")
    return await _show(request, "start/login.html", step, step.qr, "", 0)


async def check(request: PageRequest) -> Response:
    # Digits count once the button is pressed, and not while they are being typed.
    code = request.text("typed") if request.text("enter") else request.text("code")
    asked = LoginCheck(ticket=request.text("ticket"), code=code or None)
    try:
        step = parsed(
            await request.api.call("POST", request.at("login", "check"), asked), LoginStep
        )
    except Outage:
        # The code is still good, and the next poll may get through.
        step = LoginStep(state=LoginState.WAITING, ticket=asked.ticket)
    polls = int(text) + 1 if (text := request.text("polls")[:4]).isdecimal() else 0
    if polls > _POLLS and step.state is not LoginState.DONE:
        step = LoginStep(state=LoginState.EXPIRED)
    return await _show(request, "start/scan.html", step, step.qr or request.text("qr"), code, polls)


async def _show(
    request: PageRequest, template: str, step: LoginStep, qr: str | None, code: str, polls: int
) -> Response:
    if step.state is LoginState.DONE:
        return await _finish(request, step)
    qr = (qr or "")[:_MAX_QR_CHARS]
    picture = qr and segno.make_qr(qr).svg_data_uri(light="#fff", omitsize=True)
    return await request.render(
        template, step=step, qr=qr, picture=picture, code=code, polls=polls, poll_s=_POLL_S
    )


async def _finish(request: PageRequest, step: LoginStep) -> Response:
    problem = None
    if request.channel.callbacks:
        try:
            await request.api.call("POST", request.at("callback"))
        except (BadInput, Outage) as error:
            problem = error.phrase
    if problem or step.scanned_by:
        return await request.render("start/logged_in.html", step=step, problem=problem)
    return request.done("start.logged_in", to=request.url("/start"))
