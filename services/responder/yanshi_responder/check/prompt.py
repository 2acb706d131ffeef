"""The check's prompt. It holds nothing of the persona, so the check has no stake in a joke."""

from collections.abc import Sequence
from functools import partial

from yanshi_contracts.common.words import say
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Line, Snapshot
from yanshi_prompts.transcript import Transcript, as_data, sections, told_lines
from yanshi_responder.replies.prompt import Prompt
from yanshi_runtime.text.incoming import cut

_EARLIER_LINES = 3
_EARLIER_LINES_OF_OWNER = 5
_EARLIER_LINE_CHARS = 200
_TOOL_RESULTS = 4
_TOOL_RESULT_CHARS = 400


def check_prompt(snapshot: Snapshot, draft: str, tool_results: Sequence[str] = ()) -> Prompt:
    """Returns the prompt. Its first message is the same for all chats, so providers cache it."""
    words = partial(say, snapshot.language)
    transcript = Transcript(snapshot.timezone, snapshot.language)
    place = "responder.check.group" if snapshot.in_group else "responder.check.private"
    task = snapshot.task.instruction if snapshot.task else ""
    results = [cut(each, _TOOL_RESULT_CHARS) for each in tool_results[-_TOOL_RESULTS:]]
    material = {
        words("responder.check.told"): told_by_owner(snapshot),
        words(place): transcript.lines((*_earlier_lines(snapshot), *snapshot.window)),
        words("responder.check.speaks_first"): [as_data(task)],
        words("responder.check.tool_results"): [f"- {as_data(each)}" for each in results],
        words("responder.check.draft"): [f"「{as_data(draft)}」"],
    }
    return [
        {"role": "system", "content": words("responder.check.task")},
        {"role": "user", "content": sections(material)},
    ]


def told_by_owner(snapshot: Snapshot) -> list[str]:
    """Returns the owner's statements for this audience, and their recalled words, a line each."""
    transcript = Transcript(snapshot.timezone, snapshot.language)
    lines = told_lines(snapshot)
    if for_this_chat := snapshot.settings.extra_prompt:
        lines.append(f"- {as_data(for_this_chat)}")
    recalled = [item for item in snapshot.recalled.items if item.origin is Origin.OWNER]
    return lines + [f"- [{transcript.local(each.at)[0]}] {as_data(each.text)}" for each in recalled]


def _earlier_lines(snapshot: Snapshot) -> list[Line]:
    """Returns the last few lines and the owner's latest. A digest is checked against them all."""
    context = snapshot.context
    if not snapshot.window:
        return list(context)
    owners = [line for line in context if line.origin is Origin.OWNER]
    shown = {line.id for line in (*context[-_EARLIER_LINES:], *owners[-_EARLIER_LINES_OF_OWNER:])}
    return [
        line.model_copy(update={"text": cut(line.text, _EARLIER_LINE_CHARS)})
        for line in context
        if line.id in shown
    ]
