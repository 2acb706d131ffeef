"""Asks the check's model about a draft, and reads its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.responder.check import CheckAnswer, Flaw, NeedsOwner
from yanshi_prompts.transcript import without_history
from yanshi_responder.check.prompt import check_prompt
from yanshi_runtime.models.client import ModelClient
from yanshi_runtime.models.json_in_text import object_with
from yanshi_runtime.text.incoming import cut

_MAX_REASON_CHARS = 200


@dataclass(frozen=True)
class Checked:
    answer: CheckAnswer | None
    """None if the check was down or made no sense. Then the draft is not sent."""
    failure: Phrase | None
    calls: tuple[ModelCall, ...]


async def ask_check(
    model: ModelClient,
    account: str,
    snapshot: Snapshot,
    draft: str,
    tool_results: Sequence[str] = (),
) -> Checked:
    prompt_for = partial(check_prompt, draft=draft, tool_results=tool_results)
    said = await model.ask(
        account, prompt_for(snapshot), shorter_prompt=lambda: prompt_for(without_history(snapshot))
    )
    if said.text is None:
        return Checked(None, said.error_phrase, said.calls)
    answer = read_answer(said.text)
    return Checked(answer, None if answer else phrase("responder.check.no_sense"), said.calls)


def read_answer(text: str) -> CheckAnswer | None:
    """Returns the answer, or None unless it names exactly one known flaw, or none."""
    fields = object_with("flaw", text)
    named = fields.get("flaw")
    if not isinstance(named, str) or (flaw := named.strip().lower()) not in set(Flaw):
        return None
    reason = fields.get("reason")
    return CheckAnswer(
        flaw=Flaw(flaw),
        needs_owner=_needs_owner(fields.get("needs_owner")),
        later=str(fields.get("later")).lower() == "true",
        reason=cut(reason, _MAX_REASON_CHARS) if isinstance(reason, str) else "",
    )


def _needs_owner(written: object) -> NeedsOwner:
    """Reads a word that was not offered, such as `yes`, as `soon`."""
    word = str(written or "no").strip().lower()
    if word == "now":
        return "now"
    return "no" if word in ("no", "none", "false") else "soon"
