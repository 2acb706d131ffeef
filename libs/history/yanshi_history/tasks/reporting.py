"""The report, of the archive or straight from exports."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from datetime import datetime, timedelta, tzinfo

from yanshi_contracts.ingest.history import LATEST_SECOND
from yanshi_contracts.ingest.long_tasks import (
    ChatReport,
    ExportedChat,
    FileReportAsk,
    ReportAsk,
)
from yanshi_history.exports.participants import find_owner
from yanshi_history.exports.records import Unreadable
from yanshi_history.exports.spool import Spool
from yanshi_history.exports.times import Times
from yanshi_history.matching.merging import MergedExports
from yanshi_history.report.page import report_page
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.input_files import InputFile, Progress
from yanshi_runtime.errors import SetupError

_MAX_LISTED = 30


def of_archive(archive: Archive, ask: ReportAsk, zone: tzinfo) -> ChatReport:
    span = period(ask.since, ask.until, zone)
    only = ask.chat and archive.find_chat(ask.chat)
    lines = archive.lines(chat=only, since=span.start, until=span.stop)
    names, groups = archive.names(), archive.groups()
    return ChatReport(html=report_page(lines, names, groups, zone, ask.language, masked=ask.mask))


def of_files(
    files: Iterable[InputFile], ask: FileReportAsk, zone: tzinfo, progress: Progress
) -> ChatReport:
    span, merged, read = period(ask.since, ask.until, zone), MergedExports(), []
    with closing(Spool()) as spool:
        for file in files:
            choices = file.choices_over(ask)
            try:
                with progress("reading", file.source.path.name) as advance:
                    talks = spool.load(file.source, Times(zone, choices.date_order), advance)
                owner = find_owner(talks, choices.me)
            except Unreadable as error:
                read.append(refused := file.refused(error))
                if refused.refusal and refused.refusal.is_harmless:
                    continue
                return ChatReport(html=None, files=tuple(read))
            own = [merged.add(talk, owner) for talk in talks]
            read.append(
                file.read(
                    talks[0].export, [ExportedChat(id=each.id, name=each.name) for each in own]
                )
            )
        names = {chat.id: chat.name for chat in merged.chats()}
        if not names:
            return ChatReport(html=None, files=tuple(read))
        lines = merged.lines(ask.chat and _find_chat(names, ask.chat), span)
        with progress("gathering"):
            groups = {chat.id for chat in merged.chats() if chat.is_group}
            html = report_page(lines, names, groups, zone, ask.language, masked=ask.mask)
    return ChatReport(html=html, files=tuple(read))


def period(since: str | None, until: str | None, zone: tzinfo) -> range:
    """Returns the period in Unix seconds. Each end is a year, a month or a day, and is included."""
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


def _find_chat(names: Mapping[str, str], wanted: str) -> str:
    found = [id for id, name in names.items() if wanted in (id, name)]
    if len(found) != 1:
        chats = [f"{name} ({id})" if found else name or id for id, name in names.items()]
        raise SetupError("history.tasks.which_chat", chats=chats[:_MAX_LISTED])
    return found[0]
