from pathlib import Path
from typing import Annotated, Literal

import typer

from yanshi_cli.history.options import Account, DateOrder, Me
from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from
from yanshi_runtime.errors import SetupError

Day = Annotated[str | None, typer.Option(metavar="DATE", help="2025, 2025-06 or 2025-06-30.")]


def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Exports. Without any, the running archive."),
    ] = None,
    account: Account = None,
    chat: Annotated[
        str | None, typer.Option(metavar="ID", help="One friend or group, by id or name.")
    ] = None,
    since: Day = None,
    until: Day = None,
    mask: Annotated[bool, typer.Option("--mask", help="Leave every name out.")] = False,
    language: Annotated[Literal["zh", "en"], typer.Option()] = "zh",
    out: Annotated[Path, typer.Option(metavar="FILE")] = Path("yanshi-report.html"),
    me: Me = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The account's, or else Asia/Shanghai.")
    ] = None,
    date_order: DateOrder = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """See yourself in one page. It uses no model, and with a FILE it needs no set-up."""
    from zoneinfo import ZoneInfo

    from yanshi_cli.history.loading import complain, input_files, progress, save, show_flaws
    from yanshi_contracts.ingest.long_tasks import FileReportAsk
    from yanshi_history.tasks import reporting
    from yanshi_history.tasks.archive import Archive

    try:
        zone = ZoneInfo(timezone or "Asia/Shanghai")
    except (LookupError, OSError, ValueError):
        raise SetupError("cli.commands.not_a_zone", name=timezone) from None
    ask = FileReportAsk.model_construct(
        chat=chat,
        since=since,
        until=until,
        mask=mask,
        language=language,
        me=me or [],
        date_order=date_order,
    )
    if files:
        with input_files(files) as exports:
            report = reporting.of_files(exports, ask, zone, progress)
    else:
        archive = Archive(settings_from(config, data, port), account, progress)
        report = reporting.of_archive(archive, ask, zone if timezone else archive.zone)
    for each in report.files:
        show_flaws(each)
        if each.refusal:
            complain(
                f"{each.file}: left out" if each.refusal.is_harmless else each.file, each.refusal
            )
    if report.html is None:
        raise SetupError("cli.commands.no_report")
    save(out, report.html)
    print(f"Saved {out}. Open it in a browser; its last button saves it as one long image.")
