"""What a service's child process is asked to do, by way of `yanshi_runtime.long_work`."""

import sys

from yanshi_contracts.distilling import DistilAsk, Groundwork
from yanshi_contracts.work import ChatReport, FileReportAsk, FilesImported, ImportAsk, ReportAsk
from yanshi_runtime.settings.root import Settings
from yanshi_twin.work import distilling, importing, reporting
from yanshi_twin.work.archive import Archive
from yanshi_twin.work.given import Progress
from yanshi_twin.work.uploads import uploaded


def import_upload(
    settings: Settings, progress: Progress, account: str, ask: ImportAsk, content_type: str
) -> FilesImported:
    with uploaded(sys.stdin.buffer, content_type) as files:
        imported = importing.Importing(Archive(settings, account, progress), ask).run(files)
        return FilesImported(files=tuple(imported))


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
