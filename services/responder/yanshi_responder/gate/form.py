"""Mends the form of a draft where that can be done, and otherwise says why it cannot go."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS, Snapshot
from yanshi_responder.check.prompt import told_by_owner
from yanshi_responder.gate import copying, machine_text, numbers, wrappers
from yanshi_responder.gate.flaws import FormFlaw
from yanshi_responder.gate.plain_text import without_markdown
from yanshi_responder.gate.punctuation import fitted_to_habit
from yanshi_responder.gate.shaping import held_to_form, is_one_short_line
from yanshi_responder.gate.speakers import without_speakers
from yanshi_responder.replies.bubbles import without_marks
from yanshi_runtime.text.incoming import clean, normalised

_EARLIER_LINES_HEARD = 2
_MAX_CHARS_WITH_THOUGHTS = 10 * MAX_REPLY_CHARS


@dataclass(frozen=True)
class Gated:
    text: str
    """Empty if the draft was refused."""
    mended: tuple[FormFlaw, ...] = ()
    refused: FormFlaw | None = None


@dataclass(frozen=True)
class Gate:
    """The gate for one turn."""

    snapshot: Snapshot
    secrets: Collection[str] = ()
    nicknames: Collection[str] = ()
    """What the account is called on its app."""
    is_for_owner: bool = False
    """The turn is in the owner's chat, where their own numbers may be said."""

    def apply(self, answer: str) -> Gated:
        text, mended = clean(answer).strip(), []
        if len(text) > _MAX_CHARS_WITH_THOUGHTS:
            return Gated("", refused=FormFlaw.TOO_LONG)
        for flaw, mend in self._mends():
            if (better := mend(text).strip()) != text:
                text = better
                mended.append(flaw)
            if not text:
                return Gated("", refused=mended[-1] if mended else FormFlaw.EMPTY)
        if refused := self.flaw_in(text):
            return Gated("", refused=refused)
        # Moving punctuation can join the halves of a flaw, so the result is looked at again.
        if (fitted := self._like_the_owner(text)) != text and not self.flaw_in(fitted):
            return Gated(fitted, (*mended, FormFlaw.UNLIKE))
        return Gated(text, tuple(mended))

    def flaw_in(self, text: str) -> FormFlaw | None:
        """Returns the first flaw that cannot be mended."""
        return next(self._flaws(without_marks(text)), None)

    def _like_the_owner(self, text: str) -> str:
        if is_one_short_line(text):
            return text
        if form := self.snapshot.form:
            return held_to_form(text, form)
        habit = self.snapshot.habit
        return fitted_to_habit(text, habit) if habit else text

    def _mends(self) -> tuple[tuple[FormFlaw, Callable[[str], str]], ...]:
        heard, snapshot = self._heard, self.snapshot
        return (
            (FormFlaw.REASONING, wrappers.without_thoughts),
            (FormFlaw.WRAPPER, partial(wrappers.without_tags, heard=heard)),
            (FormFlaw.TOO_LONG, lambda text: text if len(text) <= MAX_REPLY_CHARS else ""),
            (FormFlaw.JSON, partial(wrappers.without_json, is_talk_of_code=self._is_talk_of_code)),
            (FormFlaw.WRAPPER, partial(wrappers.without_escapes, heard=heard)),
            (FormFlaw.MARKDOWN, without_markdown),
            (FormFlaw.SPEAKER, lambda text: without_speakers(text, snapshot, self.nicknames)),
            (FormFlaw.REPEAT, lambda text: copying.without_repeats(text, snapshot)),
        )

    def _flaws(self, text: str) -> Iterator[FormFlaw]:
        heard, of_code = self._heard, self._is_talk_of_code
        # Mending can join the halves of a tag.
        if wrappers.without_thoughts(text) != text:
            yield FormFlaw.REASONING
        if wrappers.is_marker_for_no_reply(text, heard, is_talk_of_code=of_code):
            yield FormFlaw.NO_REPLY
        yield from machine_text.machine_text_in(text, is_talk_of_code=of_code)
        if any(secret in text for secret in self.secrets):
            yield FormFlaw.SECRET
        if not self.is_for_owner and numbers.tells_a_private_number(text, heard, self._known()):
            yield FormFlaw.NUMBER
        if holds_a_banned_word(text, self.snapshot):
            yield FormFlaw.BANNED
        if copying.recites_the_prompt(text, self.snapshot):
            yield FormFlaw.PROMPT

    @cached_property
    def _heard(self) -> str:
        """What people have just said."""
        lines = (*self.snapshot.context[-_EARLIER_LINES_HEARD:], *self.snapshot.window)
        return "\n".join(
            f"{line.text} {line.quoted.text if line.quoted else ''}"
            for line in lines
            if line.origin in (Origin.OTHER, Origin.OWNER)
        )

    @cached_property
    def _is_talk_of_code(self) -> bool:
        return machine_text.is_talk_of_code(self._heard)

    def _known(self) -> Iterator[str]:
        """Yields what this audience has been told by the owner, or has said itself."""
        yield from told_by_owner(self.snapshot)
        for line in (*self.snapshot.context, *self.snapshot.window):
            if line.origin in (Origin.OTHER, Origin.OWNER):
                yield line.text


def holds_a_banned_word(text: str, snapshot: Snapshot) -> bool:
    return any(_folded(word) in _folded(text) for word in snapshot.settings.banned_words)


def _folded(text: str) -> str:
    return normalised(text).casefold()
