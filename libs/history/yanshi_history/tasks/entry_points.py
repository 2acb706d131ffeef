"""What a service's child process is asked to do, as a streamed task."""

import sys

from yanshi_contracts.ingest.long_tasks import (
    ChatReport,
    FileReportAsk,
    FilesImported,
    FilesPreviewed,
    ImportAsk,
    ReportAsk,
)
from yanshi_contracts.memory.distilling import DistilAsk, Groundwork
from yanshi_history.tasks import distilling, importing, reporting
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.input_files import Progress
from yanshi_history.tasks.uploads import uploaded
from yanshi_runtime.settings.root import Settings


def import_upload(
    settings: Settings, progress: Progress, account: str, ask: ImportAsk, content_type: str
) -> FilesImported:
    with uploaded(sys.stdin.buffer, content_type) as files:
        imported = importing.Importing(Archive(settings, account, progress), ask).run(files)
        return FilesImported(files=tuple(imported))


def preview_upload(
    settings: Settings, progress: Progress, account: str, ask: ImportAsk, content_type: str
) -> FilesPreviewed:
    with uploaded(sys.stdin.buffer, content_type) as files:
        previews = importing.Importing(Archive(settings, account, progress), ask).preview(files)
        return FilesPreviewed(files=tuple(previews))


def report_upload(
    settings: Settings, progress: Progress, account: str, ask: FileReportAsk, content_type: str
) -> ChatReport:
    with uploaded(sys.stdin.buffer, content_type) as files:
        return reporting.of_files(files, ask, Archive(settings, account, progress).zone, progress)


def report(settings: Settings, progress: Progress, account: str, ask: ReportAsk) -> ChatReport:
    archive = Archive(settings, account, progress)
    return reporting.of_archive(archive, ask, archive.zone)


def groundwork(settings: Settings, progress: Progress, account: str, ask: DistilAsk) -> Groundwork:
    return distilling.groundwork(Archive(settings, account, progress), ask)
