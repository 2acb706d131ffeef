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
    from contextlib import closing
    from zoneinfo import ZoneInfo

    from yanshi_cli.history.loading import save
    from yanshi_cli.history.reporting import Exports, period
    from yanshi_twin.exports.cast import Told
    from yanshi_twin.exports.spool import Spool
    from yanshi_twin.exports.times import Times
    from yanshi_twin.report.page import report_page

    try:
        zone = ZoneInfo(timezone or "Asia/Shanghai")
    except (LookupError, OSError, ValueError):
        raise SetupError(f"{timezone!r} is not a time zone, such as Asia/Shanghai.") from None
    if files:
        span = period(since, until, zone)
        with closing(Spool()) as spool:
            exports = Exports(spool)
            exports.add(files, Told(me or ()), Times(zone, date_order))
            lines = exports.lines(chat and exports.find_chat(chat), span)
            page = report_page(lines, exports.names, zone, language, masked=mask)
    else:
        from yanshi_cli.history.archive import Archive

        archive = Archive(settings_from(config, data, port), account)
        zone = zone if timezone else archive.zone
        span = period(since, until, zone)
        only = chat and archive.find_chat(chat)
        lines = archive.lines(chat=only, since=span.start, until=span.stop)
        page = report_page(lines, archive.names(), zone, language, masked=mask)
    save(out, page)
    print(f"Saved {out}. Open it in a browser; its last button saves it as one long image.")
