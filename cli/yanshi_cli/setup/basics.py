"""Asks the owner for the basics of their life, and gives them to the running twin."""

import contextlib
import sys

import typer

from yanshi_contracts.common.words import Language, say
from yanshi_contracts.judge.owner.about import BASICS, CIRCLE, EVERYONE, USUAL_CIRCLES
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient
from yanshi_runtime.settings.root import Settings

_QUESTIONS = {
    "work": "What do you do?",
    "home": "Which city do you live in?",
    "family": "Who is in your family?",
}
_AUDIENCES = {"everyone": [EVERYONE], "nobody": []} | {
    name: [CIRCLE + name] for name in USUAL_CIRCLES
}


def offer_basics(settings: Settings) -> None:
    """Asks now if someone is at the terminal and Yanshi is running, or else says how to."""
    if sys.stdin.isatty():
        with contextlib.suppress(SetupError):
            ask_for_basics(settings, None)
            return
    print("Once it runs, `yanshi about` asks for the basics of your life, which it may then tell.")


def ask_for_basics(settings: Settings, account: str | None) -> None:
    """Asks for each of the basics that an account lacks. An empty answer skips one."""
    client = ApiClient(settings)
    told = {
        each: {statement["name"] for statement in client.items(f"/accounts/{each}/about")}
        for each in ([account] if account else settings.accounts)
    }
    for name in BASICS:
        lacking = [each for each, names in told.items() if name not in names]
        if not lacking or not (text := _ask(f"{_QUESTIONS[name]} (Enter skips)", "")):
            continue
        language: Language = "en" if text.isascii() else "zh"
        statement = say(language, f"contracts.judge.basics.{name}.statement", text=text)
        body = {"text": statement, "chats": _ask_audience()}
        for each in lacking:
            client.call("PUT", f"/accounts/{each}/about/{name}", body)
    print(
        "To add or change anything, open About me in the console, or say 记住：… in your own chat."
    )


def _ask_audience() -> list[str]:
    question = f"Who may hear that? ({', '.join(_AUDIENCES)})"
    while (answer := _ask(question, "nobody").lower()) not in _AUDIENCES:
        print("That is none of them.")
    return _AUDIENCES[answer]


def _ask(question: str, default: str) -> str:
    return str(typer.prompt(question, default=default, show_default=bool(default))).strip()
