"""Puts the result of a confirmed call in the twin's words."""

from yanshi_contracts.common.words import say
from yanshi_contracts.judge.turns import TurnGranted
from yanshi_contracts.responder.tools import ActionState
from yanshi_prompts.transcript import as_data
from yanshi_responder.replies.composed import Composed
from yanshi_responder.replies.composer import Composer
from yanshi_responder.replies.prompt import reply_prompt, with_postscript
from yanshi_responder.tools.writes.result import ActionResult


async def report_in_words(
    composer: Composer, turn: TurnGranted, tool: str, result: ActionResult
) -> Composed:
    """Asks the model, since an outside tool's result reaches a chat only by the check."""
    if result.state is not ActionState.DONE or result.receipt:
        return Composed()
    language = turn.snapshot.language
    heading = say(language, "responder.tools.writes.confirmed", tool=tool)
    news = f"{heading}{say(language, 'responder.tools.result')} {as_data(result.text)}"
    prompt = with_postscript(reply_prompt(turn.snapshot), news)
    return await composer.compose(
        turn.account, turn.chat, turn.snapshot, prompt, tool_results=lambda: [result.text]
    )
