"""The files that work is given, and how it tells of them and of its progress."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from yanshi_contracts.ingest.long_tasks import ExportedChat, FileRead, FileRefusal, Stage
from yanshi_history.exports.records import Chat, Export, Unreadable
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

    def read(self, export: Export, chats: list[Chat]) -> FileRead:
        return FileRead(
            file=self.label,
            chats=tuple(ExportedChat(id=chat.id, name=chat.name) for chat in chats),
            bad=export.bad_rows,
            bad_rows=tuple(map(clean, export.first_bad_rows)),
            shortened=export.shortened,
        )

    def refused(self, error: Unreadable) -> FileRead:
        refusal = FileRefusal(
            cause=error.cause,
            detail=clean(str(error)),
            senders=error.senders,
            is_harmless=self.is_optional and error.cause == "format",
        )
        return FileRead(file=self.label, refusal=refusal)
