"""The QR login. The form carries its ticket, and asks again until the phone has confirmed."""

import segno
from starlette.responses import Response

from yanshi_console.site.client import parsed
from yanshi_console.site.visit import Visit
from yanshi_contracts.outbox.endpoints import LoginCheck, LoginStart, LoginState, LoginStep
from yanshi_runtime.channels import channel
from yanshi_runtime.errors import BadInput, Outage

_POLL_S = 5
"""The pace that GeWe and WeChatPadPro ask for."""
_POLLS = 48
_MAX_QR_CHARS = 1000


async def begin(visit: Visit) -> Response:
    start = LoginStart(again=bool(visit.text("again")))
    try:
        step = parsed(await visit.api.call("POST", visit.at("login"), start), LoginStep)
    except BadInput as error:
        if "--again" not in str(error):
            raise
        # The phone confirmed an earlier scan after its page was closed.
        return await visit.render("start/half_in.html")
    return await _show(visit, "start/login.html", step, step.qr, "", 0)


async def check(visit: Visit) -> Response:
    # Digits count once the button is pressed, and not while they are being typed.
    code = visit.text("typed") if visit.text("enter") else visit.text("code")
    asked = LoginCheck(ticket=visit.text("ticket"), code=code or None)
    step = parsed(await visit.api.call("POST", visit.at("login", "check"), asked), LoginStep)
    polls = int(text) + 1 if (text := visit.text("polls")[:4]).isdecimal() else 0
    if polls > _POLLS and step.state is not LoginState.DONE:
        step = LoginStep(state=LoginState.EXPIRED)
    return await _show(visit, "start/scan.html", step, step.qr or visit.text("qr"), code, polls)


async def _show(
    visit: Visit, template: str, step: LoginStep, qr: str | None, code: str, polls: int
) -> Response:
    if step.state is LoginState.DONE:
        return await _finish(visit, step)
    qr = (qr or "")[:_MAX_QR_CHARS]
    picture = qr and segno.make_qr(qr).svg_data_uri(light="#fff", omitsize=True)
    return await visit.render(
        template, step=step, qr=qr, picture=picture, code=code, polls=polls, poll_s=_POLL_S
    )


async def _finish(visit: Visit, step: LoginStep) -> Response:
    problem = ""
    if channel(visit.chosen.endpoint).callbacks:
        try:
            await visit.api.call("POST", visit.at("callback"))
        except (BadInput, Outage) as error:
            problem = str(error)
    if problem or step.scanned_by:
        return await visit.render("start/logged_in.html", step=step, problem=problem)
    return visit.done("start.logged_in", to=visit.url("/start"))
