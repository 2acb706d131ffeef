"""From a snapshot to a reply: draft, pass the gate and the check, and rewrite once if need be."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from pydantic import BaseModel, SecretStr

from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.common.words import phrase, say
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.outbox.sends import Bubble
from yanshi_contracts.responder.check import Attempt, Flaw
from yanshi_prompts.transcript import without_history
from yanshi_responder.check.asking import ask_check
from yanshi_responder.coach.routine import is_coached
from yanshi_responder.gate.flaws import FormFlaw
from yanshi_responder.gate.form import Gate
from yanshi_responder.gate.speakers import has_a_prefix
from yanshi_responder.replies.bubbles import PASS_ON, labelled, split_bubbles
from yanshi_responder.replies.composed import WITHDRAWN, Composed, most_urgent, need_shown_by
from yanshi_responder.replies.prompt import Prompt, asking_again, reply_prompt
from yanshi_runtime.models.client import Answer, ModelClient
from yanshi_runtime.models.endpoint import Messages
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.incoming import cut

_DRAFTS = 2
_MIN_SECRET_CHARS = 8
_MAX_KEPT_DRAFT_CHARS = 4000


class ReplySource(Protocol):
    """The model, or something that talks with the model first."""

    async def ask(
        self,
        account: str,
        messages: Messages,
        *,
        model: str | None = None,
        shorter_prompt: Callable[[], Messages] | None = None,
    ) -> Answer: ...


@dataclass(frozen=True)
class Reviewed:
    """One draft, after the gate and the check."""

    attempt: Attempt
    bubbles: tuple[Bubble, ...] = ()
    """Empty unless the draft may be said."""
    calls: tuple[ModelCall, ...] = ()
    chose_silence: bool = False


class Composer:
    """Writes replies. It stores and sends nothing, so a replay or an evaluation can use it too."""

    def __init__(
        self,
        settings: Settings,
        model: ModelClient,
        check_model: ModelClient,
        nicknames_of: Callable[[str], Awaitable[Sequence[str]]] | None = None,
    ) -> None:
        self._model = model
        self._check_model = check_model
        self._nicknames_of = nicknames_of
        self._owner_chats = settings.owner_chats()
        self._secrets = {each for each in _secrets(settings) if len(each) >= _MIN_SECRET_CHARS}

    async def compose(
        self,
        account: str,
        chat: str,
        snapshot: Snapshot,
        prompt: Prompt | None = None,
        *,
        via: ReplySource | None = None,
        tool_results: Callable[[], Sequence[str]] = tuple,
        is_outdated: Callable[[], Awaitable[bool]] | None = None,
    ) -> Composed:
        """Returns a reply for `chat`, or why there is none."""
        source, prompt = via or self._model, prompt or reply_prompt(snapshot)
        ask = partial(
            source.ask,
            model=snapshot.settings.model,
            shorter_prompt=lambda: reply_prompt(without_history(snapshot)),
        )
        composed = Composed()
        for number in range(_DRAFTS):
            if number and is_outdated and await is_outdated():
                return replace(composed, failure=WITHDRAWN, is_outdated=True, is_stopped=False)
            answer = await ask(account, prompt)
            composed = replace(composed, calls=composed.calls + answer.calls)
            if is_outdated and await is_outdated():
                return replace(composed, failure=WITHDRAWN, is_outdated=True, is_stopped=False)
            if answer.text is None:
                return replace(composed, failure=answer.error)
            reviewed = await self._review(account, chat, snapshot, answer.text, tool_results())
            composed = _after(composed, reviewed)
            if reviewed.attempt.refused is None or reviewed.chose_silence:
                break
            prompt = asking_again(snapshot, answer.calls[-1].messages, reviewed.attempt.refused)
        return composed

    async def vet(self, account: str, chat: str, snapshot: Snapshot, text: str) -> Reviewed:
        """Reviews a model's words that code will say unchanged, such as a reminder's text."""
        if flaw := self._gate(account, chat, snapshot).flaw_in(text):
            return Reviewed(Attempt(draft=text, refused=flaw.phrase))
        passed = Reviewed(Attempt(draft=text), (Bubble(text=text),))
        return await self._checked(account, chat, snapshot, passed, ())

    async def _review(
        self, account: str, chat: str, snapshot: Snapshot, draft: str, tool_results: Sequence[str]
    ) -> Reviewed:
        gate = self._gate(account, chat, snapshot)
        if self._nicknames_of is not None and has_a_prefix(draft[:_MAX_KEPT_DRAFT_CHARS]):
            gate = replace(gate, nicknames=await self._nicknames_of(account))
        # The model sees the label on its earlier lines, and may copy it.
        gated = gate.apply(draft.removeprefix(snapshot.settings.label))
        mended = tuple(flaw.phrase for flaw in gated.mended)
        attempt = Attempt(draft=cut(draft, _MAX_KEPT_DRAFT_CHARS), mended=mended)
        bubbles = split_bubbles(gated.text, snapshot)
        if not bubbles:
            flaw = gated.refused or FormFlaw.EMPTY
            attempt = attempt.model_copy(update={"refused": flaw.phrase})
            return Reviewed(attempt, chose_silence=flaw is FormFlaw.NO_REPLY)
        passed = Reviewed(attempt, bubbles)
        reviewed = await self._checked(account, chat, snapshot, passed, tool_results)
        if snapshot.owner_away and _passes_on(reviewed, snapshot, used_tools=bool(tool_results)):
            reviewed = _without_promise_to_ask(reviewed, snapshot)
        return replace(reviewed, bubbles=labelled(reviewed.bubbles, snapshot.settings.label))

    async def _checked(
        self,
        account: str,
        chat: str,
        snapshot: Snapshot,
        passed: Reviewed,
        tool_results: Sequence[str],
    ) -> Reviewed:
        """Puts a draft that has passed the gate to the check."""
        if not snapshot.settings.check or (account, chat) in self._owner_chats:
            return passed
        words = "\n".join(bubble.text for bubble in passed.bubbles)
        checked = await ask_check(self._check_model, account, snapshot, words, tool_results)
        attempt = passed.attempt.model_copy(
            update={"check": checked.answer, "check_failure": checked.failure}
        )
        if checked.answer is None:
            # In these modes nothing is sent unless the owner has read and approved it.
            stays_a_draft = snapshot.settings.mode in (Mode.SHADOW, Mode.APPROVE)
            return Reviewed(attempt, passed.bubbles if stays_a_draft else (), checked.calls)
        if checked.answer.flaw is Flaw.NONE:
            return Reviewed(attempt, passed.bubbles, checked.calls)
        refused = phrase(f"responder.check.flaw.{checked.answer.flaw}")
        return Reviewed(attempt.model_copy(update={"refused": refused}), (), checked.calls)

    def _gate(self, account: str, chat: str, snapshot: Snapshot) -> Gate:
        return Gate(snapshot, self._secrets, is_for_owner=(account, chat) in self._owner_chats)


def _passes_on(reviewed: Reviewed, snapshot: Snapshot, *, used_tools: bool) -> bool:
    """Whether a reply leaves something to the owner, by its mark or as the check sees it."""
    draft = reviewed.attempt.draft
    if not reviewed.bubbles or PASS_ON.search(draft):
        return bool(reviewed.bubbles)
    if used_tools or is_coached(snapshot) or not snapshot.window:
        return False
    admits_it = say(snapshot.language, "responder.check.cannot_reach") in draft
    return need_shown_by(reviewed.attempt) != "no" and not admits_it


def _without_promise_to_ask(reviewed: Reviewed, snapshot: Snapshot) -> Reviewed:
    """Says that the owner cannot be reached. Words of comfort in an emergency are kept."""
    truth = Bubble(text=say(snapshot.language, "responder.replies.owner_away"))
    is_emergency = need_shown_by(reviewed.attempt) == "now"
    kept = reviewed.bubbles[: snapshot.max_bubbles - 1] if is_emergency else ()
    return replace(reviewed, bubbles=(*kept, truth))


def _after(composed: Composed, reviewed: Reviewed) -> Composed:
    """Returns the reply as it stands after one more draft."""
    attempt = reviewed.attempt
    promises_later = bool(reviewed.bubbles and attempt.check and attempt.check.later)
    return Composed(
        bubbles=reviewed.bubbles,
        failure="" if reviewed.bubbles else _why_not_said(attempt),
        calls=composed.calls + reviewed.calls,
        attempts=(*composed.attempts, attempt),
        needs_owner=most_urgent(composed.needs_owner, need_shown_by(attempt)),
        promises_later=promises_later,
        is_stopped=not reviewed.bubbles and (composed.is_stopped or not reviewed.chose_silence),
    )


def _why_not_said(attempt: Attempt) -> str:
    if attempt.check_failure is not None:
        return f"the check failed: {attempt.check_failure}"
    return f"the {'check' if attempt.check else 'gate'} refused {attempt.refused}"


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel):
        yield from _secrets(vars(value))
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _secrets(each)
