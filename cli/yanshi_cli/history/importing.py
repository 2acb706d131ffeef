"""`yanshi import`: each file is read whole, placed, and then sent in batches."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from yanshi_cli.history.archive import Archive
from yanshi_cli.history.loading import Given, complain, given, progress, show_flaws
from yanshi_cli.terminal import show
from yanshi_contracts.history import MAX_SHOWN_TEXT_CHARS, ONLY_A_NAME, UNKNOWN_CHAT
from yanshi_contracts.messages import Kind, is_group
from yanshi_twin.exports.batches import batches
from yanshi_twin.exports.cast import Told
from yanshi_twin.exports.records import Chat, UnknownFormat, Unreadable
from yanshi_twin.exports.spool import Spool
from yanshi_twin.exports.times import DateOrder, Times

_PROBE_LINES = 200


class Importing:
    def __init__(self, archive: Archive, told: Told, order: DateOrder | None) -> None:
        self._archive = archive
        self._told = told
        self._order = order
        self.counts = Counter[str]()
        self.chats: dict[str, Chat] = {}
        self.refused = 0

    def run(self, paths: Sequence[Path]) -> None:
        # Before the wait for a large file, find out that nothing is running.
        self._archive.page(limit=1)
        files = 0
        for file in given(paths):
            try:
                with closing(Spool()) as spool:
                    self._import(file, spool)
                files += 1
            except Unreadable as error:
                complain(f"{file.label}: nothing was imported", error)
                self.refused += not (file.is_optional and isinstance(error, UnknownFormat))
        if files > 1:
            show(f"In all: {_summary(self.counts)}.")
        self.refused += not files

    def _import(self, file: Given, spool: Spool) -> None:
        with progress(f"Reading {file.source.path.name}") as advance:
            loaded = spool.load(file.source, Times(self._archive.zone, self._order), advance)
        chats = spool.place(loaded, self._told)
        if self._told.chat:
            self._check_audience(chats[0])
        elif len(chats) == 1 and (earlier := self._imported_before(spool, chats[0])):
            chats = spool.place(loaded, replace(self._told, chat=earlier))
        counts, total = Counter(bad=loaded.export.bad_rows), loaded.voices.total()
        with progress("Archiving") as advance:
            for answer in self._send(spool):
                counts.update({key: answer[key] for key in ("added", "known", "erased")})
                advance((counts.total() - counts["bad"]) / total)
        self.counts += counts
        self.chats |= {chat.id: chat for chat in chats}
        place = f"{len(chats):,} chats" if len(chats) > 1 else f"{chats[0].name} ({chats[0].id})"
        show(f"{file.label}: {_summary(counts)}, in {place.strip()}.")
        show_flaws(loaded.export)
        if any(chat.id.startswith((UNKNOWN_CHAT, ONLY_A_NAME)) for chat in chats):
            show("  It names no live chat. For the twin to use it in one, import it with --chat.")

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

    def _check_audience(self, chat: Chat) -> None:
        """A chat recalls all of its history, so the wrong one would hear what it should not."""
        if chat.is_group is None or chat.is_group == is_group(chat.id):
            return
        kinds = ("a private chat", "a group")
        problem = f"It is {kinds[chat.is_group]}, and {chat.id} is {kinds[not chat.is_group]}."
        stored = self._archive.client.call("GET", self._archive.path("messages"), chat=chat.id)
        if any(not message["imported"] for message in stored["items"]):
            raise Unreadable(f"{problem} Check --chat.")
        show(f"  {problem} A group's id ends in @chatroom.")

    def _imported_before(self, spool: Spool, chat: Chat) -> str | None:
        """A group with no id is the same as an earlier one that has the same lines."""
        if not chat.id.startswith(UNKNOWN_CHAT):
            return None
        first, last = spool.span()
        for id in self._archive.names():
            if not id.startswith(UNKNOWN_CHAT) or is_group(id) != is_group(chat.id):
                continue
            span = {"since": first // 60 * 60, "until": last + 60}
            stored = self._archive.page(chat=id, limit=_PROBE_LINES, **span)["items"]
            if said := {(line[1] // 60, line[6]) for line in stored if line[5] == Kind.TEXT}:
                ours = spool.texts(stored[0][1] - 60, stored[-1][1] + 60)
                shared = said & {(at // 60, text[:MAX_SHOWN_TEXT_CHARS]) for at, text in ours}
                if 2 * len(shared) > len(said):
                    return id
        return None


def _summary(counts: Counter[str]) -> str:
    causes = {"bad": "bad rows", "erased": "of people who were erased"}
    why = ", ".join(f"{counts[key]:,} {cause}" for key, cause in causes.items() if counts[key])
    skipped = f"{counts['bad'] + counts['erased']:,} skipped" + (f" ({why})" if why else "")
    return f"{counts['added']:,} added, {counts['known']:,} already there, {skipped}"
