"""The report, of the archive or straight from exports."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta, tzinfo

from yanshi_channels.wechat.ids import is_group
from yanshi_contracts.ingest.history import LATEST_SECOND, MAX_SHOWN_TEXT_CHARS, StoredLine
from yanshi_contracts.ingest.long_tasks import ChatReport, FileRead, FileReportAsk, ReportAsk
from yanshi_history.exports.participants import ImportHints
from yanshi_history.exports.records import Unreadable
from yanshi_history.exports.spool import Spool
from yanshi_history.exports.times import Times
from yanshi_history.report.page import report_page
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.input_files import InputFile, Progress
from yanshi_runtime.errors import SetupError


def of_archive(archive: Archive, ask: ReportAsk, zone: tzinfo) -> ChatReport:
    span = period(ask.since, ask.until, zone)
    only = ask.chat and archive.find_chat(ask.chat)
    lines = archive.lines(chat=only, since=span.start, until=span.stop)
    names, groups = archive.names(), archive.groups()
    return ChatReport(html=report_page(lines, names, groups, zone, ask.language, masked=ask.mask))


def of_files(
    files: Iterable[InputFile], ask: FileReportAsk, zone: tzinfo, progress: Progress
) -> ChatReport:
    span, hints, times = (
        period(ask.since, ask.until, zone),
        ImportHints(ask.me),
        Times(zone, ask.date_order),
    )
    with closing(Spool()) as spool:
        exports, read = _Exports(spool), []
        for file in files:
            read.append(added := exports.add(file, hints, times, progress))
            if added.refusal and not added.refusal.is_harmless:
                return ChatReport(html=None, files=tuple(read))
        if not exports.names:
            return ChatReport(html=None, files=tuple(read))
        lines = exports.lines(ask.chat and exports.find_chat(ask.chat), span)
        with progress("gathering"):
            groups = set(filter(is_group, exports.names))
            html = report_page(lines, exports.names, groups, zone, ask.language, masked=ask.mask)
    return ChatReport(html=html, files=tuple(read))


def period(since: str | None, until: str | None, zone: tzinfo) -> range:
    """Unix seconds. Each end is a year, a month or a day, and is included."""
    start = _bounds(since, zone)[0] if since else 0
    end = _bounds(until, zone)[1] if until else LATEST_SECOND
    return range(*(min(max(second, 0), LATEST_SECOND) for second in (start, end)))


def _bounds(text: str, zone: tzinfo) -> tuple[int, int]:
    try:
        parts = [int(part) for part in text.split("-", 2)]
        year, month, day = [*parts, 1, 1][:3]
        start = datetime(year, month, day, tzinfo=zone)
        end = start + timedelta(days=(366, 31, 1)[len(parts) - 1])
    except (ValueError, OverflowError):
        raise SetupError("history.tasks.not_a_date", text=text) from None
    return int(start.timestamp()), int((end if len(parts) == 3 else end.replace(day=1)).timestamp())


class _Exports:
    """Files, read as if they had been imported."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._files = 0
        self.names: dict[str, str] = {}

    def add(
        self, file: InputFile, hints: ImportHints, times: Times, progress: Progress
    ) -> FileRead:
        try:
            with progress("reading", file.source.path.name) as advance:
                loaded = self._spool.load(file.source, times, advance)
            chats = self._spool.place(loaded, hints)
        except Unreadable as error:
            return file.refused(error)
        self.names |= {chat.id: chat.name for chat in chats}
        self._files += 1
        return file.read(loaded.export, chats)

    def find_chat(self, wanted: str) -> str:
        found = [id for id, name in self.names.items() if wanted in (id, name)]
        if len(found) != 1:
            chats = ", ".join(f"{name!r} ({id!r})" for id, name in list(self.names.items())[:30])
            raise SetupError("history.tasks.choose_chat", chats=chats)
        return found[0]

    def lines(self, only: str | None, span: range) -> Iterator[StoredLine]:
        """Where files overlap, a line counts once."""
        whose = {
            voice: (chat.id, speaker.id, speaker.name, "owner" if speaker.mine else "other")
            for voice, (_, chat, speaker) in self._spool.parts.items()
        }
        since, until, is_alone = span.start, span.stop, self._files == 1
        moment, seen = 0, set[tuple[str, str]]()
        rows = self._spool.rows() if is_alone else self._spool.identified()
        for voice, at, kind, text, id, _, sticker in rows:
            chat, sender, name, origin = whose[voice]
            if not since <= at < until or (only and chat != only):
                continue
            if not is_alone:
                if at != moment:
                    moment, seen = at, set()
                if (chat, id) in seen:
                    continue
                seen.add((chat, id))
            yield chat, at, sender, name, origin, kind, text[:MAX_SHOWN_TEXT_CHARS], sticker, id
