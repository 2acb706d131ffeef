"""An import: each file is read whole, placed, and then sent in batches."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import Any

from yanshi_channels.wechat.ids import GROUP_SUFFIX
from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.history import MAX_SHOWN_TEXT_CHARS, UNKNOWN_CHAT
from yanshi_contracts.ingest.long_tasks import FileImported, ImportAsk
from yanshi_contracts.ingest.messages import Kind
from yanshi_history.exports.batches import batches
from yanshi_history.exports.participants import ImportHints
from yanshi_history.exports.records import Chat, Unreadable
from yanshi_history.exports.spool import Spool
from yanshi_history.exports.times import Times
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.input_files import InputFile

_PROBE_LINES = 200


class Importing:
    def __init__(self, archive: Archive, ask: ImportAsk) -> None:
        self._archive = archive
        owner_ids = archive.setup.owner_ids or (archive.setup.self_id or "",)
        self._hints = ImportHints(ask.me, ask.chat, owner_ids, archive.live_id)
        self._order = ask.date_order

    def run(self, files: Iterable[InputFile]) -> Iterator[FileImported]:
        # Before the wait for a large file, find out that nothing is running.
        self._archive.page(limit=1)
        for file in files:
            try:
                with closing(Spool()) as spool:
                    yield self._import(file, spool)
            except Unreadable as error:
                yield FileImported(**vars(file.refused(error)))

    def _import(self, file: InputFile, spool: Spool) -> FileImported:
        name, progress = file.source.path.name, self._archive.progress
        with progress("reading", name) as advance:
            loaded = spool.load(file.source, Times(self._archive.zone, self._order), advance)
        chats, warning = spool.place(loaded, self._hints), ""
        if self._hints.chat:
            warning = self._check_audience(chats[0])
        elif len(chats) == 1 and (earlier := self._imported_before(spool, chats[0])):
            chats = spool.place(loaded, replace(self._hints, chat=earlier))
        counts, total = Counter[str](), loaded.voices.total()
        with progress("archiving", name) as advance:
            for answer in self._send(spool):
                counts.update({key: answer[key] for key in ("added", "known", "erased")})
                advance(counts.total() / total)
        read = file.read(loaded.export, chats)
        return FileImported.model_validate({**vars(read), **counts, "warning": warning})

    def _send(self, spool: Spool) -> Iterator[dict[str, int]]:
        """One batch is made ready while the one before it is stored."""
        path, began_at = self._archive.path("imports"), None
        sending: Future[Any] | None = None
        with ThreadPoolExecutor(1) as thread:
            for batch in batches(spool):
                if sending is not None:
                    yield (answer := sending.result())
                    began_at = answer["began_at"]
                body = batch | {"began_at": began_at}
                sending = thread.submit(self._archive.client.call, "POST", path, body)
            if sending is not None:
                yield sending.result()

    def _check_audience(self, chat: Chat) -> str:
        """A chat recalls all of its history, so the wrong one would hear what it should not."""
        if chat.is_group is None or chat.is_group == self._archive.is_group(chat.id):
            return ""
        if chat.is_group:
            problem = phrase("history.tasks.group_for_private", chat=chat.id)
        else:
            problem = phrase("history.tasks.private_for_group", chat=chat.id)
        stored = self._archive.client.call("GET", self._archive.path("messages"), chat=chat.id)
        if any(not message["imported"] for message in stored["items"]):
            raise Unreadable(phrase("history.tasks.wrong_chat", problem=problem))
        return f"{problem} A group's id ends in {GROUP_SUFFIX}."

    def _imported_before(self, spool: Spool, chat: Chat) -> str | None:
        """A group with no id is the same as an earlier one that has the same lines."""
        if not chat.id.startswith(UNKNOWN_CHAT):
            return None
        first, last = spool.span()
        for id in self._archive.names():
            if not id.startswith(UNKNOWN_CHAT) or self._archive.is_group(
                id
            ) != self._archive.is_group(chat.id):
                continue
            span = {"since": first // 60 * 60, "until": last + 60}
            stored = self._archive.page(chat=id, limit=_PROBE_LINES, **span)["items"]
            if said := {(line[1] // 60, line[6]) for line in stored if line[5] == Kind.TEXT}:
                ours = spool.texts(stored[0][1] - 60, stored[-1][1] + 60)
                shared = said & {(at // 60, text[:MAX_SHOWN_TEXT_CHARS]) for at, text in ours}
                if 2 * len(shared) > len(said):
                    return id
        return None
