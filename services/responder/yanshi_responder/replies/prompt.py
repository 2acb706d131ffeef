"""The reply's prompt, from the snapshot alone."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from yanshi_contracts.common.words import Language, Phrase, say
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.memory.recall import Example
from yanshi_prompts.forms import describe_form
from yanshi_prompts.lessons import lesson_lines
from yanshi_prompts.transcript import (
    Transcript,
    as_data,
    describe_persona,
    describe_scene,
    sections,
)
from yanshi_runtime.channels import channel

Prompt = list[dict[str, Any]]


def reply_prompt(snapshot: Snapshot) -> Prompt:
    """Returns the prompt. What changes least comes first, for a provider's prefix cache."""
    words, recalled = partial(say, snapshot.language), snapshot.recalled
    transcript = Transcript(snapshot.timezone, snapshot.language)
    usual = _examples(snapshot.language, recalled.usual_examples[::-1])
    opening = sections({words("responder.replies.prompt.usual_examples"): usual})
    scene = describe_scene(snapshot, transcript)
    alike = _examples(snapshot.language, recalled.examples)
    ending = sections(
        {
            words("prompts.lessons"): lesson_lines(snapshot.language, snapshot.lessons),
            words("responder.replies.prompt.examples"): alike,
            words("responder.replies.prompt.stickers"): _stickers(snapshot, transcript),
            words("responder.replies.prompt.manner"): _manner(snapshot),
        }
    )
    return [
        {"role": "system", "content": instructions(snapshot, describe_persona(snapshot))},
        {"role": "user", "content": f"{opening}\n\n{scene}\n\n{ending}".strip()},
    ]


def instructions(snapshot: Snapshot, persona: str) -> str:
    app = channel(snapshot.endpoint).app.name
    return say(snapshot.language, "responder.replies.prompt.task", app=app, persona=persona)


def asking_again(snapshot: Snapshot, prompt: Sequence[dict[str, Any]], why: Phrase) -> Prompt:
    return with_postscript(
        prompt, say(snapshot.language, "responder.replies.prompt.again", why=why)
    )


def with_postscript(prompt: Sequence[dict[str, Any]], text: str) -> Prompt:
    """Adds text to the last message, since some endpoints refuse two from the user in a row."""
    *earlier, last = prompt
    return [*earlier, last | {"content": last["content"] + text}]


def _examples(language: Language, examples: Sequence[Example]) -> list[str]:
    return [
        say(
            language,
            "responder.replies.prompt.example",
            heard=f"「{as_data(each.heard.text)}」",
            answer="".join(f"「{as_data(line.text)}」" for line in each.answer),
        )
        for each in examples
    ]


def _stickers(snapshot: Snapshot, transcript: Transcript) -> list[str]:
    return [
        say(
            snapshot.language,
            "responder.replies.prompt.sticker",
            number=number,
            time=transcript.local(line.at)[1],
            text=as_data(line.text),
        )
        for number, sticker in enumerate(snapshot.stickers, 1)
        for line in (*snapshot.context, *snapshot.window)
        if line.id == sticker.line
    ]


def _manner(snapshot: Snapshot) -> list[str]:
    """Returns what the judge chose for this reply, and the form that was drawn for it."""
    words = partial(say, snapshot.language)
    numbers = {line.id: f"#{number}" for number, line in enumerate(snapshot.window, 1)}
    remarks = {
        "responder.replies.prompt.attitude": snapshot.attitude,
        "responder.replies.prompt.tone": snapshot.tone,
        "responder.replies.prompt.answering": numbers.get(snapshot.answering or "", ""),
    }
    lines = [words(code, text=as_data(text)) for code, text in remarks.items() if text]
    if form := snapshot.form:
        shape = describe_form(snapshot.language, form)
        lines.append(words("responder.replies.prompt.form", form=shape))
    elif habit := snapshot.habit:
        usual = {"usual_chars": habit.usual_chars, "bubbles": habit.bubbles}
        lines.append(words("responder.replies.prompt.length", **usual))
    return lines
