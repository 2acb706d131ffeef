"""The interview, at a terminal."""

import typer

from yanshi_cli.terminal import show
from yanshi_contracts.memory.distilling import Interview
from yanshi_history.persona.interview import MOMENTS
from yanshi_runtime.errors import SetupError


def answers() -> Interview:
    called = _answer("What do friends call you?")
    nature = _answer("How would a close friend describe you?")
    never = _answer("What should your twin never do or say?")
    show("Now answer a friend as you would in WeChat. Put / between messages.")
    replies = [_answer(f"  {moment}\n ") for moment in MOMENTS]
    return Interview(called=called, nature=nature, never=never, replies=replies)


def _answer(question: str) -> str:
    try:
        answer: str = typer.prompt(question, default="", show_default=False, prompt_suffix=" ")
    except typer.Abort:
        raise SetupError("cli.history.interview_unfinished") from None
    return answer[:2000]
