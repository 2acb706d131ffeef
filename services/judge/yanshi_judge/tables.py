"""The judge's tables."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import Index, false
from sqlalchemy.orm import registry
from sqlmodel import Field

from yanshi_runtime.database.tables import (
    BIG_INT,
    Columns,
    Leased,
    due_index,
    json_field,
    partial_index,
    serial,
    table_of,
)


class Base(Columns, registry=registry()):
    pass


class PersonaRow(Base, table=True):
    """One version of a persona. None is ever changed."""

    __tablename__ = "personas"
    __table_args__ = (Index("personas_key", "name", "version", unique=True),)

    seq: int | None = serial()
    name: str
    version: int
    character: str
    """As JSON."""
    at: datetime


class ChatRow(Base, table=True):
    """A chat's settings and state. Each window reads them together, in one statement."""

    __tablename__ = "chats"

    chat: str = Field(primary_key=True)
    account: str = Field(primary_key=True)
    own: str | None
    """The settings that were given for this very chat, as JSON."""
    version: int | None
    name: str | None
    """What a group calls itself."""
    pause: str | None
    """The guard that holds until `paused_until`."""
    paused_until: datetime | None
    pulse: str | None
    """Its `ChatActivity`, as JSON."""
    cut_at: int | None = Field(sa_type=BIG_INT)
    """Prompts show the lines after this one. The summary stands for the others."""
    spent_on: date | None
    spent: int | None = Field(sa_type=BIG_INT)
    """Tokens on that day. The chat `*` has the whole account's."""
    owner_seen_at: datetime | None
    """On the chat `*`: when the owner last typed, or answered an item."""
    owner_away_until: datetime | None
    """On the chat `*`: until when the owner said that they are away."""


class SummaryRow(Base, table=True):
    __tablename__ = "summaries"

    chat: str = Field(primary_key=True)
    account: str = Field(primary_key=True)
    text: str
    people: dict[str, Any] = json_field()
    """Whose words it rests on, and when the earliest of them was heard."""
    at: datetime


class LineRow(Base, table=True):
    """The judge's copy of a live message. Retention blanks it, and keeps its key."""

    __tablename__ = "lines"
    __table_args__ = (
        Index("lines_key", "chat", "id", "account", unique=True),
        Index("lines_by_chat", "chat", "account", "seq"),
        partial_index("lines_with_text", "archived_at", where="text IS NOT NULL"),
        partial_index("lines_revoking", "chat", "revokes", where="revokes IS NOT NULL"),
    )

    seq: int | None = serial()
    account: str
    chat: str
    id: str
    in_group: bool | None
    """Null on the twin's own lines."""
    sender: str
    sender_name: str
    origin: str
    text: str | None
    """Null once it is blanked."""
    extra: dict[str, Any] | None = json_field()
    """Its kind, sticker and quote, unless it is plain text."""
    revokes: str | None
    declined: bool | None
    sources: list[str] | None = json_field()
    at: datetime
    archived_at: datetime
    addressed: bool
    needs_cover: bool
    """It came from someone else while its chat was switched on, so one run must list it."""


class DescriptionRow(Base, table=True):
    """The words for a picture or a voice message, where they came before its line."""

    __tablename__ = "descriptions"

    chat: str = Field(primary_key=True)
    id: str = Field(primary_key=True)
    account: str = Field(primary_key=True)
    sender: str
    text: str | None
    archived_at: datetime


class WaitingRow(Base, table=True):
    """A line in its chat's open window, or a queued turn that waits until the chat is free."""

    __tablename__ = "waiting"
    __table_args__ = (Index("waiting_key", "chat", "account", "id", unique=True),)

    seq: int | None = serial()
    account: str
    chat: str
    id: str
    at: datetime
    archived_at: datetime
    waiting_since: datetime
    addressed: bool
    trace: str
    held_until: datetime | None
    command: str | None
    cue: dict[str, Any] | None = json_field()
    """A `QueuedTurn`."""


class RunRow(Base, Leased, table=True):
    """A closed window and what came of it. It is a job until it has a verdict."""

    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_key", "id", unique=True),
        Index("runs_by_chat", "chat", "account", "seq", "opened_at"),
        # A run's row may fill a page, so lists and counts are made from these two alone. Neither
        # starts with the account, which would draw other queries away from the partial indexes.
        Index("runs_listed", "seq", "account", "opened_at", "verdict", "guard", "outcome"),
        Index("runs_by_time", "opened_at"),
        partial_index("runs_one_turn", "chat", "account", where="outcome IS NULL", unique=True),
        partial_index("runs_with_text", "opened_at", where="people IS NOT NULL"),
        due_index("runs"),
    )

    seq: int | None = serial()
    id: str
    """Made from what opened the window, so that nothing opens one twice."""
    account: str
    chat: str
    messages: list[str] = json_field()
    """Empty where it was not messages that opened the window."""
    trace: str
    opened_at: datetime
    expires_at: datetime
    command: str | None
    cued: bool = Field(sa_column_kwargs={"server_default": false()})
    """A queued turn opened it, and no message."""
    verdict: str | None
    reason: str
    reason_phrase: dict[str, Any] | None = json_field()
    """The reason as a `Phrase`, unless the guard says it all, or a model worded it."""
    guard: str | None
    likelihood: dict[str, Any] | None = json_field()
    """Its `Likelihood`, which rests on counts of the window's senders."""
    outcome: str | None
    has_snapshot: bool
    """Stays true after erasure or retention has blanked it."""
    terms: str | None
    """Its `SendPolicy`."""
    answering: str | None
    """The line to quote if the group moves on."""
    people: list[str] | None = json_field()
    """Whose words the columns below hold."""
    cue: dict[str, Any] | None = json_field()
    snapshot: dict[str, Any] | None = json_field()
    model_calls: list[dict[str, Any]] | None = json_field()


class DraftRow(Base, table=True):
    """A reply that waits, or waited, for the owner. Its `seq` is its item's number."""

    __tablename__ = "drafts"
    __table_args__ = (
        Index("drafts_key", "run", unique=True),
        partial_index("drafts_with_text", "opened_at", where="bubbles IS NOT NULL"),
    )

    seq: int | None = serial()
    run: str
    account: str
    chat: str
    bubbles: list[dict[str, Any]] | None = json_field()
    people: list[str] = json_field()
    state: str
    sent_in: str | None
    opened_at: datetime
    at: datetime
    expires_at: datetime


class InboxItemRow(Base, table=True):
    """Something that only the owner can settle. `InboxItem` explains most fields."""

    __tablename__ = "inbox_items"
    __table_args__ = (
        Index("inbox_items_by_chat", "chat", "account", "seq"),
        partial_index("inbox_items_open", "kind", "account", "seq", where="closed_as IS NULL"),
        partial_index("inbox_items_to_tell", "tell_at", where="tell_at IS NOT NULL"),
        partial_index("inbox_items_to_alert", "alert_at", where="alert_at IS NOT NULL"),
        partial_index("inbox_items_to_lapse", "lapse_at", where="lapse_at IS NOT NULL"),
    )

    seq: int = Field(primary_key=True, sa_type=BIG_INT, sa_column_kwargs={"autoincrement": False})
    """Its number."""
    account: str
    chat: str
    kind: str
    cause: str
    messages: list[str] = json_field()
    """Only their ids, so that a line that is withdrawn leaves the item too."""
    people: list[str] = json_field()
    run: str | None
    occasion: str | None
    detail: str | None
    attachment: dict[str, Any] | None = json_field()
    tool: str | None
    becomes: str | None
    """For a draft: the kind of item that remains if the draft is sent as it is, or lapses."""
    version: int
    heard_at: datetime
    """When its latest line was said."""
    at: datetime
    updated_at: datetime
    lapse_at: datetime | None
    tell_at: datetime | None
    """When its next notice is due."""
    told_as: str | None
    """Its kind at its last notice."""
    alert_at: datetime | None
    """When its next alert is due."""
    alerts: int
    """How many alerts it has had."""
    closed_as: str | None
    closed_at: datetime | None


class InboxNumberRow(Base, table=True):
    """The one row that holds the last number that was given out."""

    __tablename__ = "inbox_numbers"

    id: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    last: int = Field(sa_type=BIG_INT)


class NoticeRow(Base, table=True):
    """A message in the owner's chat that told of items."""

    __tablename__ = "notices"
    __table_args__ = (
        Index("notices_by_time", "chat", "account", "at"),
        Index("notices_by_message", "message"),
        Index("notices_by_opening", "opening"),
        partial_index("notices_pending", "is_pending", where="is_pending IS NOT NULL"),
    )

    run: str = Field(primary_key=True)
    account: str
    chat: str
    numbers: list[int] = json_field()
    message: str | None
    opening: str
    """A digest of how its text begins."""
    at: datetime
    is_pending: bool | None
    """Null once it is known whether it arrived."""


class OwnerSendRow(Base, table=True):
    """Words that the owner wrote or approved. Once their turn has ended, only the key stays."""

    __tablename__ = "owner_sends"
    __table_args__ = (partial_index("owner_sends_pending", "chat", where="chat IS NOT NULL"),)

    id: str = Field(primary_key=True)
    """A digest of the account and the key."""
    content: str
    """A digest of the chat and the words."""
    run: str
    account: str
    chat: str | None
    text: str | None
    people: list[str] | None = json_field()
    at: datetime


class SuspectedRow(Base, table=True):
    """A line with an urgent word, which becomes an item unless a model judges it in time."""

    __tablename__ = "suspected"

    message: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    account: str = Field(primary_key=True)
    due_at: datetime


class ScheduleRow(Base, table=True):
    """A turn that waits for its time. One that has ended is blank, and keeps its id."""

    __tablename__ = "schedules"
    __table_args__ = (
        Index("schedules_key", "id", unique=True),
        Index("schedules_by_chat", "chat", "account", "seq"),
        partial_index("schedules_due", "account", "due_at", "chat", where="due_at IS NOT NULL"),
        partial_index("schedules_in_turn", "run", where="run IS NOT NULL"),
    )

    seq: int | None = serial()
    id: str
    account: str
    chat: str
    routine: str | None
    """Set where it comes from the chat's settings."""
    plan: dict[str, Any] | None = json_field()
    people: list[str] | None = json_field()
    next_at: datetime
    due_at: datetime | None
    """Later than `next_at` while it outwaits a pause or a guard, or waits for another try."""
    run: str | None
    """The turn that it last opened, until it is known whether that went out."""
    run_for: datetime | None
    """The occurrence that was last tried."""
    failures: int = Field(sa_column_kwargs={"server_default": "0"})
    """The tries of that occurrence which did not go out."""
    fired_at: datetime | None
    turns: int
    """Those that went unanswered, or for speaking first, those on the day of `fired_at`."""


class UnrankedRow(Base, table=True):
    """A member who has opted out of a group's rankings."""

    __tablename__ = "unranked"

    chat: str = Field(primary_key=True)
    account: str = Field(primary_key=True)
    person: str = Field(primary_key=True)


class CallerRow(Base, table=True):
    """Someone who has called for the owner."""

    __tablename__ = "callers"

    caller: str = Field(primary_key=True)
    """A digest of the account and the sender, so that the row names nobody."""
    told_at: list[float] = json_field()
    """When the owner was told, in seconds since 1970."""


class StatementRow(Base, table=True):
    """Something that the owner has told the twin of their life."""

    __tablename__ = "statements"
    __table_args__ = (Index("statements_key", "account", "name", unique=True),)

    seq: int | None = serial()
    account: str
    name: str
    text: str
    chats: list[str] = json_field()
    """The audience."""
    until: datetime | None
    at: datetime
    said_by: str | None
    """The owner's id, if the statement was made in their chat."""
    said_in: str | None
    """A digest of that line's account, chat and id, by which a revoke finds the statement."""


class RelationRow(Base, table=True):
    """What a person is to the owner, as the owner confirmed it."""

    __tablename__ = "relations"
    __table_args__ = (Index("relations_key", "account", "person", unique=True),)

    seq: int | None = serial()
    account: str
    person: str
    relation: str
    calls_them: str
    closeness: int | None


class TwinTurnRow(Base, table=True):
    """What the twin made of a window, and what the owner then did. Readiness counts these."""

    __tablename__ = "twin_turns"
    __table_args__ = (
        Index("twin_turns_by_chat", "chat", "account", "opened_at"),
        Index("twin_turns_by_time", "opened_at"),
    )

    run: str = Field(primary_key=True)
    account: str
    chat: str
    opened_at: datetime
    week: date
    """Its Monday, in the account's time zone."""
    ending: str
    """A `TwinEnding`."""
    draft: str | None
    people: list[str] | None = json_field()
    response: str | None
    """A `Response`."""
    nearness: float | None
    """How alike in form the draft and the owner's own answer are."""


class LessonRow(Base, table=True):
    """`Lesson` explains most fields."""

    __tablename__ = "lessons"
    __table_args__ = (
        Index("lessons_key", "id", unique=True),
        Index("lessons_by_chat", "chat", "account", "seq"),
        Index("lessons_by_time", "at"),
    )

    seq: int | None = serial()
    id: str
    """Made from the run, which has one lesson at most."""
    run: str
    account: str
    chat: str
    kind: str
    heard: str
    draft: str | None
    answer: str | None
    people: list[str] = json_field()
    sources: list[str] = json_field()
    """The ids of the messages and memories that its words came from."""
    heard_at: datetime
    at: datetime


class LessonTermRow(Base, table=True):
    """The index by which a like moment finds a lesson."""

    __tablename__ = "lesson_terms"
    __table_args__ = (Index("lesson_terms_by_lesson", "lesson"), {"sqlite_with_rowid": False})

    term: int = Field(primary_key=True, sa_type=BIG_INT)
    """A digest of the account, the chat and a short stretch of what was heard."""
    lesson: int = Field(primary_key=True, sa_type=BIG_INT)


class UnlearntRow(Base, table=True):
    """A lesson or a style note that the owner deleted, which no restore may bring back."""

    __tablename__ = "unlearnt"

    id: str = Field(primary_key=True)


class StyleNoteRow(Base, table=True):
    """A rule of manner for one chat. No prompt has it until the owner has accepted its item."""

    __tablename__ = "style_notes"
    __table_args__ = (Index("style_notes_by_chat", "chat", "account", "seq"),)

    seq: int | None = serial()
    id: str
    account: str
    chat: str
    text: str
    replaces: str | None
    item: int = Field(sa_type=BIG_INT)
    is_accepted: bool
    people: list[str] = json_field()
    """Whose words it was drawn from."""
    sources: list[str] = json_field()
    """The ids of the messages and memories that it was drawn from, or that its item shows."""
    at: datetime


class StyleStudyRow(Base, table=True):
    """One search for a pattern in a chat's lessons, which counts against the day's budget."""

    __tablename__ = "style_studies"
    __table_args__ = (Index("style_studies_by_chat", "chat", "account", "at"),)

    seq: int | None = serial()
    account: str
    chat: str
    at: datetime


class UsageRow(Base, table=True):
    """What one role spent on one run, or on other work for a chat."""

    __tablename__ = "usage"

    day: date = Field(primary_key=True)
    account: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    role: str = Field(primary_key=True)
    chat: str
    calls: int
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    cost: float


personas = table_of(PersonaRow)
chats = table_of(ChatRow)
lines = table_of(LineRow)
waiting = table_of(WaitingRow)
runs = table_of(RunRow)
summaries = table_of(SummaryRow)
descriptions = table_of(DescriptionRow)
drafts = table_of(DraftRow)
inbox_items = table_of(InboxItemRow)
inbox_numbers = table_of(InboxNumberRow)
notices = table_of(NoticeRow)
owner_sends = table_of(OwnerSendRow)
suspected = table_of(SuspectedRow)
usage = table_of(UsageRow)
schedules = table_of(ScheduleRow)
unranked = table_of(UnrankedRow)
callers = table_of(CallerRow)
statements = table_of(StatementRow)
relations = table_of(RelationRow)
twin_turns = table_of(TwinTurnRow)
lessons = table_of(LessonRow)
lesson_terms = table_of(LessonTermRow)
unlearnt = table_of(UnlearntRow)
style_notes = table_of(StyleNoteRow)
style_studies = table_of(StyleStudyRow)
