"""A persona from a few answers, for an owner with no history."""

import typer

from yanshi_cli.terminal import show
from yanshi_contracts.personas import Character
from yanshi_runtime.errors import SetupError
from yanshi_twin.persona import drafting, habits
from yanshi_twin.persona.claims import Claim
from yanshi_twin.persona.corpus import Turn
from yanshi_twin.persona.privacy import looks_private

_MOMENTS = (
    "在吗",
    "我今天被老板骂了，好烦",
    "我考过了！！",
    "你上次推荐的那家店太难吃了",
    "最近在忙啥",
    "我先睡了",
)
_MAX_ANSWER_CHARS = 300
_MAX_NAME_CHARS = 50


def character() -> Character:
    name = _answer("What do friends call you?")[:_MAX_NAME_CHARS]
    nature = _answer("How would a close friend describe you?")
    never = _answer("What should your twin never do or say?")
    show("Now answer a friend as you would in WeChat. Put / between messages.")
    replies = [_answer(f"  {moment}\n ").split("/") for moment in _MOMENTS]
    bubbles = [[("text", part.strip()) for part in reply if part.strip()] for reply in replies]
    if not (turns := [Turn("", 0, None, each) for each in bubbles if each]):
        raise SetupError("No message was answered, so there is nothing to make a persona from.")
    texts = habits.texts_of(turns)
    drafted = drafting.draft(
        name,
        drafting.language_of(texts),
        habits.measure(turns, None),
        habits.quirks(turns, set()),
        None,
        [Claim(nature, is_voice=False, evidence=())] if nature else [],
    )
    own = {
        "aliases": (name,) if name else (),
        "limits": (*drafted.limits, never) if never else drafted.limits,
        "examples": tuple(texts[:30]),
    }
    return drafted.model_copy(update=own)


def _answer(question: str) -> str:
    try:
        answer: str = typer.prompt(question, default="", show_default=False, prompt_suffix=" ")
    except typer.Abort:
        raise SetupError("The interview was not finished. Answer it, or import history.") from None
    if looks_private(answer):
        show("That looks private, and every chat would hear it. It is left out.")
        return ""
    return answer.strip()[:_MAX_ANSWER_CHARS]
