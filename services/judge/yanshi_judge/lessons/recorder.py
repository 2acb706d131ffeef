"""Keeps each of the twin's turns, and makes a lesson of what the owner does in its place."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.likeness.lessons import LessonKind
from yanshi_contracts.judge.owner.inbox import ItemAnswer
from yanshi_contracts.judge.turns import TurnFinished, Verdict
from yanshi_contracts.outbox.sends import Bubble
from yanshi_judge.chats import store as chats
from yanshi_judge.chats.store import ChatKey
from yanshi_judge.lessons import pairing, store, turn_store
from yanshi_judge.lessons.pairing import Window
from yanshi_judge.lessons.turn_store import Response, RunOutline, TwinEnding
from yanshi_judge.lessons.writing import Answer, write_lesson
from yanshi_judge.messages import store as lines
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.readiness.nearness import nearness
from yanshi_judge.runs import store as runs
from yanshi_judge.snapshots.building import readable
from yanshi_judge.tables import DraftRow, TwinTurnRow
from yanshi_judge.verdicts.guards import Guard
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.settings.root import Settings

CHOSEN_SILENCES = (
    None,
    Guard.NOT_ADDRESSED,
    Guard.REACTIONS,
    Guard.BACK_OFF,
    Guard.SHARE,
    Guard.UNLIKELY,
)
"""The guards that say that there was no call to speak. None stands for the judge model."""

_RUNS_READ = 12
_UNSENT = (TwinEnding.SHADOW, TwinEnding.HELD)
_ANSWERED = (Response.ANSWERED, Response.SAID_THE_SAME)


@dataclass(frozen=True)
class LessonRecorder:
    settings: Settings
    clock: Clock

    def note_turns(self, tx: Tx, turns: Sequence[TurnFinished]) -> None:
        """Keeps the turns in which the model answered a window."""
        gone = Tombstones.load(tx).or_forgotten
        kept = [
            (turn, ending)
            for turn in turns
            if (ending := _ending_of(turn)) is not None
            and not gone.covers(turn.account, turn.answers, turn.opened_at, chat=turn.chat)
        ]
        unsent = [turn for turn, ending in kept if ending is not TwinEnding.LIVE]
        if unsent:
            chats.lock_chats(tx, {(turn.account, turn.chat) for turn in unsent})
        rows = [
            self._columns(
                turn.run,
                (turn.account, turn.chat),
                turn.opened_at,
                ending,
                _text_of((*turn.bubbles, *turn.held, *turn.shadowed)),
                turn.answers,
            )
            for turn, ending in kept
        ]
        new = turn_store.add(tx, rows)
        for turn in unsent:
            if turn.run in new:
                self._note_quicker_answer(tx, (turn.account, turn.chat), turn.run)

    def note_decision(self, tx: Tx, draft: DraftRow, decision: ItemAnswer) -> None:
        """Records that the owner approved, edited or discarded a draft."""
        # A draft from before there were lessons has no turn yet.
        text = _text_of([Bubble.model_validate(each) for each in draft.bubbles or ()])
        key, now = (draft.account, draft.chat), self.clock.now()
        held = self._columns(draft.run, key, draft.opened_at, TwinEnding.HELD, text, draft.people)
        turn_store.add(tx, [held] if text else [])
        if (turn := turn_store.find(tx, draft.run)) is None:
            return
        if decision.dismiss:
            turn_store.set_response(tx, turn.run, Response.DISCARDED)
            write_lesson(tx, turn, LessonKind.DISCARDED, None, now)
        elif not decision.has_words or decision.text == turn.draft:
            turn_store.set_response(tx, turn.run, Response.APPROVED)
        else:
            near = nearness(turn.draft, decision.text)
            turn_store.set_response(tx, turn.run, Response.EDITED, near)
            if decision.text is not None:
                write_lesson(tx, turn, LessonKind.EDITED, Answer(decision.text), now)

    def note_typed(self, tx: Tx, key: ChatKey, message: str) -> None:
        """Learns from a line that the owner typed in a friend's chat."""
        settings = chats.settings_of(tx, [key])[key]
        line = lines.one(tx, key, message) if settings.may_draft else None
        if line is None:
            return
        rows = readable(lines.up_to(tx, key, line.seq, pairing.LINES_READ), settings.blocked)
        before, typed = pairing.split_answer(rows)
        if typed and typed[-1].id == message:
            quoted = (typed[0].extra or {}).get("quoted", {}).get("id")
            answer = Answer("\n".join(row.text or "" for row in typed), typed)
            self._learn(tx, key, pairing.unanswered(before, typed[0].at, quoted), answer)

    def note_sent(self, tx: Tx, key: ChatKey, text: str) -> None:
        """Learns from the owner's own words, which are about to be sent for them."""
        settings = chats.settings_of(tx, [key])[key]
        if settings.may_draft and key not in self.settings.owner_chats():
            rows = readable(lines.latest_after(tx, key, 0, pairing.LINES_READ), settings.blocked)
            self._learn(tx, key, pairing.unanswered(rows, self.clock.now(), None), Answer(text))

    def _note_quicker_answer(self, tx: Tx, key: ChatKey, run: str) -> None:
        """Learns from what the owner typed while the turn was still being written."""
        messages = runs.messages_of(tx, run)
        last = lines.one(tx, key, messages[-1]) if messages else None
        if last is None or key in self.settings.owner_chats():
            return
        for row in lines.latest_after(tx, key, last.seq, pairing.LINES_READ):
            if row.origin == Origin.OWNER:
                self.note_typed(tx, key, row.id)

    def _learn(self, tx: Tx, key: ChatKey, heard: Sequence[StoredLine], answer: Answer) -> None:
        outlines = turn_store.latest_outlines(tx, key, _RUNS_READ) if heard else ()
        turns = turn_store.of_runs(tx, [each.id for each in outlines]) if outlines else {}
        windows = pairing.windows_of(heard, [_window(run, turns.get(run.id)) for run in outlines])
        if (window := pairing.window_answered(heard, windows)) is None:
            return
        if window.run not in turns:
            opened_at = next(run.opened_at for run in outlines if run.id == window.run)
            turn_store.add(tx, [self._columns(window.run, key, opened_at, TwinEnding.SILENT)])
        turn = turn_store.find(tx, window.run)
        assert turn is not None, "it was just stored"
        if turn.response is not None and not store.find(tx, key[0], store.id_for(turn.run)):
            # Its lesson was deleted or withdrawn, and more of the answer must not bring it back.
            return
        in_group = any(row.in_group for row in heard)
        # A draft in a group was for its own window, whatever else was said around it.
        answered = () if in_group and turn.draft is not None else heard
        self._record_answer(tx, turn, answer, answered)
        for each in () if in_group else windows:
            if each.run != turn.run and each.has_draft:
                turn_store.set_response(tx, each.run, Response.ANSWERED_LATER_TURN)

    def _record_answer(
        self, tx: Tx, turn: TwinTurnRow, answer: Answer, heard: Sequence[StoredLine]
    ) -> None:
        response = Response.SAID_THE_SAME if answer.text == turn.draft else Response.ANSWERED
        turn_store.set_response(tx, turn.run, response, nearness(turn.draft, answer.text))
        kind = LessonKind.ANSWERED if turn.ending in _UNSENT else LessonKind.BROKE_SILENCE
        write_lesson(tx, turn, kind, answer, self.clock.now(), heard)

    def _columns(
        self,
        run: str,
        key: ChatKey,
        opened_at: datetime,
        ending: TwinEnding,
        draft: str | None = None,
        people: Sequence[str] = (),
    ) -> dict[str, object]:
        return {
            "run": run,
            **chats.place(key),
            "opened_at": opened_at,
            "week": monday_of(self.settings.local_time(key[0], opened_at).date()),
            "ending": ending,
            "draft": draft,
            "people": list(people),
        }


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _ending_of(turn: TurnFinished) -> TwinEnding | None:
    """Returns how a turn ended, or None if no model answered a window in it."""
    if turn.unprompted or not any(spent.role == "reply" for spent in turn.usage):
        return None
    if turn.bubbles:
        return TwinEnding.LIVE
    if turn.held:
        return TwinEnding.HELD
    if turn.shadowed:
        return TwinEnding.SHADOW
    return TwinEnding.STOPPED if turn.stopped else None


def _text_of(bubbles: Sequence[Bubble]) -> str | None:
    return "\n".join(bubble.written for bubble in bubbles) or None


def _window(run: RunOutline, turn: TwinTurnRow | None) -> Window:
    if turn is None:
        has_passed = run.verdict in (Verdict.SILENCE, Verdict.DECLINE) and run.command is None
        was_silent = has_passed and run.guard in CHOSEN_SILENCES
        return Window(run.id, run.messages, has_draft=False, was_silent=was_silent)
    # An answered turn stays the one that the answer's next lines belong to.
    has_draft = turn.ending in _UNSENT and turn.response in (None, *_ANSWERED)
    was_silent = turn.ending in (TwinEnding.SILENT, TwinEnding.STOPPED)
    return Window(
        run.id, run.messages, has_draft, was_silent or turn.response == Response.DISCARDED
    )
