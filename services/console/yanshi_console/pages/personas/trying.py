"""Puts one made-up line to a persona that no chat has, so that friends get nothing of it."""

from yanshi_console.site.client import parsed
from yanshi_console.site.page_request import PageRequest
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.trials import Trial, TriedReply
from yanshi_runtime.errors import BadInput

MAX_LINE_CHARS = 500


async def try_line(request: PageRequest, persona: Persona) -> TriedReply:
    """Returns what the persona would answer to the form's `line`, in a private chat."""
    from yanshi_history.persona.trial import greeting

    if not 0 < len(line := request.text("line")) <= MAX_LINE_CHARS:
        raise BadInput("console.pages.personas.trial.no_line", n=MAX_LINE_CHARS)
    scene = greeting()
    window = (scene.window[0].model_copy(update={"text": line}),)
    trial = Trial(snapshot=scene.model_copy(update={"persona": persona, "window": window}))
    answer = await request.api.call(
        "POST", request.at("trials", "reply"), trial.model_dump(mode="json")
    )
    return parsed(answer, TriedReply)
