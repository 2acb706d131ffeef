"""The files that a task reads, and how it reports on them and on its progress."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from yanshi_contracts.ingest.long_tasks import (
    ExportedChat,
    FileChoices,
    FileRead,
    FileRefusal,
    ReadingAsk,
    Stage,
)
from yanshi_history.exports.records import Export, UnknownOwner, Unreadable
from yanshi_history.exports.source import Source
from yanshi_runtime.text.incoming import clean


class Progress(Protocol):
    def __call__(
        self, stage: Stage, file: str = ""
    ) -> AbstractContextManager[Callable[[float], None]]:
        """Gives a function that takes a `Step.done`."""


class InputFile(NamedTuple):
    label: str
    source: Source
    is_optional: bool
    """It was only found among others, so it need not be an export."""
    choices: FileChoices = FileChoices()

    def choices_over(self, ask: ReadingAsk, chat: str | None = None) -> FileChoices:
        """Returns the choices for this file, and otherwise those for all files."""
        own = self.choices
        for_all = {
            "chat": own.chat or chat,
            "me": own.me or ask.me,
            "date_order": own.date_order or ask.date_order,
        }
        return own.model_copy(update=for_all)

    def read(self, export: Export, chats: Sequence[ExportedChat]) -> FileRead:
        return FileRead(
            file=self.label,
            chats=tuple(chats),
            bad=export.bad_rows,
            bad_rows=tuple(map(str, export.first_bad_rows)),
            bad_row_phrases=tuple(export.first_bad_rows),
            shortened=export.shortened,
        )

    def refused(self, error: Unreadable) -> FileRead:
        senders = error.senders if isinstance(error, UnknownOwner) else ()
        listed = [f"  {each.lines:>8,}  " + f"{each.name}  {each.id}".strip() for each in senders]
        refusal = FileRefusal(
            cause=error.cause,
            detail=clean("\n".join([str(error), *listed])),
            phrase=error.phrase,
            senders=senders,
            is_harmless=self.is_optional and error.cause == "format",
        )
        return FileRead(file=self.label, refusal=refusal)
