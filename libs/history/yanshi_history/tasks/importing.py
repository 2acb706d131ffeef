"""An import, or its preview: each file is read whole, compared with the archive, and sent."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

from yanshi_contracts.common.words import say
from yanshi_contracts.ingest.history import NO_LIVE_CHAT
from yanshi_contracts.ingest.imports import Certainty, ImportStart, ImportStarted
from yanshi_contracts.ingest.long_tasks import (
    ExportedChat,
    FileImported,
    FilePreview,
    FileRead,
    ImportAsk,
)
from yanshi_history.exports.batches import batches
from yanshi_history.exports.records import Unreadable, storable
from yanshi_history.exports.spool import Spool
from yanshi_history.exports.times import Times
from yanshi_history.matching.chats import Chats
from yanshi_history.matching.planning import Plan, Planner
from yanshi_history.matching.previewing import preview_of
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.input_files import InputFile
from yanshi_runtime.errors import SetupError

ReadT = TypeVar("ReadT", bound=FileRead)


class Importing:
    def __init__(self, archive: Archive, ask: ImportAsk) -> None:
        self._archive = archive
        self._chats = Chats(archive)
        self._ask = ask
        self._planner = Planner(archive, by_name=ask.by_name)

    def run(self, files: Iterable[InputFile]) -> Iterator[FileImported]:
        return self._each(files, self._import, FileImported)

    def preview(self, files: Iterable[InputFile]) -> Iterator[FilePreview]:
        """Stores nothing. Each file is compared with the archive as it is now."""
        return self._each(files, self._preview, FilePreview)

    def _each(
        self,
        files: Iterable[InputFile],
        use: Callable[[InputFile, list[Plan]], ReadT],
        kind: type[ReadT],
    ) -> Iterator[ReadT]:
        # Before the wait for a large file, find out that nothing is running.
        self._archive.page(limit=1)
        for file in files:
            name, choices = file.source.path.name, file.choices_over(self._ask, self._ask.chat)
            try:
                with closing(Spool()) as spool:
                    with self._archive.progress("reading", name) as advance:
                        times = Times(self._archive.zone, choices.date_order)
                        talks = spool.load(file.source, times, advance)
                    yield use(file, self._planner.plans(talks, choices))
            except Unreadable as error:
                yield kind(**vars(file.refused(error)))

    def _preview(self, file: InputFile, plans: list[Plan]) -> FilePreview:
        previews = []
        with self._archive.progress("comparing", file.source.path.name) as advance:
            tally = _Tally(plans, advance)
            for plan in plans:
                earlier = [each.id for each in plan.earlier]
                counts = tally.add(self._send(plan, ("imports", "preview"), earlier=earlier))
                previews.append(preview_of(plan, counts, self._chats, is_brief=len(plans) > 1))
        export = plans[0].talk.export
        read = file.read(export, [ExportedChat(id=each.id, name=each.name) for each in previews])
        marks_own = export.marks_own or bool(export.owner)
        return FilePreview(**vars(read), marks_own=marks_own, previews=tuple(previews))

    def _import(self, file: InputFile, plans: list[Plan]) -> FileImported:
        ids = []
        with self._archive.progress("archiving", file.source.path.name) as advance:
            tally = _Tally(plans, advance)
            for plan in plans:
                started = self._start(file, plan)
                tally.counts.update(moved=started.moved, corrected=started.corrected)
                loose = [e.id for e in plan.earlier if e.is_loose and e.chat != plan.target.chat]
                # A name in a file is right for a live chat only if the file says which chat it is.
                is_named = plan.target.reason == "id" or plan.target.chat.startswith(NO_LIVE_CHAT)
                name = plan.own.name if is_named else ""
                tally.add(
                    self._send(
                        plan, ("imports",), import_id=started.id, earlier=loose, chat_name=name
                    )
                )
                ids.append(started.id)
        names = self._chats.names_of([plan.target.chat for plan in plans])
        chats = [
            ExportedChat(id=p.target.chat, name=names.get(p.target.chat, p.own.name)) for p in plans
        ]
        proposals = [
            each for p in plans if p.target.chat.startswith(NO_LIVE_CHAT) for each in p.proposals
        ]
        warning = (
            say("en", "history.tasks.namesakes", ids=[each.id for each in proposals])
            if proposals
            else ""
        )
        found = {"imports": ids, "proposals": proposals, "warning": warning}
        return FileImported.model_validate(
            {**vars(file.read(plans[0].talk.export, chats)), **tally.counts, **found}
        )

    def _start(self, file: InputFile, plan: Plan) -> ImportStarted:
        start = ImportStart(
            chat=plan.target.chat,
            file=storable(file.source.path.name),
            fingerprint=plan.talk.hash.hexdigest(),
            certainty=Certainty.CHOSEN
            if plan.target.chat.startswith(NO_LIVE_CHAT)
            else plan.target.certainty,
            marks_own=plan.talk.export.marks_own or bool(plan.talk.export.owner),
            has_ids=plan.talk.has_ids,
            earlier=list(plan.earlier.values()),
            links={name: person for name, (person, _) in plan.links.items()},
        )
        try:
            return self._archive.client.ask(
                self._archive.path("imports", "start"), start, ImportStarted
            )
        except SetupError as error:
            # Nothing of this file is stored yet, and the other files may still go in.
            raise Unreadable(error.phrase) from None

    def _send(
        self, plan: Plan, route: tuple[str, ...], **fields: object
    ) -> Iterator[dict[str, int]]:
        """Yields the answer to each batch. One is made ready while the one before it is stored."""
        path, began_at = self._archive.path(*route), None
        sending: Future[Any] | None = None
        with ThreadPoolExecutor(1) as thread:
            for batch in batches(plan.talk, plan.speakers):
                if sending is not None:
                    yield (answer := sending.result())
                    began_at = answer["began_at"]
                body = {**batch, **fields, "chat": plan.target.chat, "began_at": began_at}
                sending = thread.submit(self._archive.client.call, "POST", path, body)
            if sending is not None:
                yield sending.result()


class _Tally:
    """Adds up the answers to a file's batches, and reports the share that is done."""

    def __init__(self, plans: list[Plan], advance: Callable[[float], None]) -> None:
        self._total = sum(plan.talk.counts.total() for plan in plans)
        self._advance = advance
        self.counts = Counter[str]()

    def add(self, answers: Iterable[dict[str, int]]) -> Counter[str]:
        """Returns the sum of these answers alone."""
        before = self.counts.copy()
        for answer in answers:
            self.counts.update({key: answer[key] for key in ("added", "known", "erased", "moved")})
            self._advance(
                (self.counts["added"] + self.counts["known"] + self.counts["erased"]) / self._total
            )
        return self.counts - before
