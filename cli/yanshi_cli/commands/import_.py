from pathlib import Path
from typing import Annotated

import typer

from yanshi_cli.history.options import Account, DateOrder, Me
from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from
from yanshi_runtime.errors import SetupError


def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="Exports, folders of them, or - for pasted text."),
    ] = None,
    account: Account = None,
    me: Me = None,
    chat: Annotated[
        str | None, typer.Option(metavar="ID", help="The live chat that the files belong to.")
    ] = None,
    link: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ID", help="Say which member a name is.")
    ] = None,
    link_matches: Annotated[
        bool, typer.Option("--link-matches", help="Link each name that just one member has.")
    ] = False,
    learn: Annotated[
        int | None,
        typer.Option(metavar="TOKENS", min=0, max=10**9, help="Learn from it, within this budget."),
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="First remove all that was imported into --chat.")
    ] = False,
    date_order: DateOrder = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Import chat history. Running it again adds nothing twice."""
    from yanshi_cli.history.importing import import_files
    from yanshi_cli.history.linking import link_names
    from yanshi_cli.history.loading import progress
    from yanshi_cli.history.studying import study
    from yanshi_contracts.ingest.long_tasks import ImportAsk
    from yanshi_history.tasks.archive import Archive

    if not (chat or files) or (not chat and (link or link_matches or undo or learn is not None)):
        raise SetupError("cli.commands.no_file")
    archive = Archive(settings_from(config, data, port), account, progress)
    if chat and undo:
        removed = archive.client.call("DELETE", archive.path("chats", chat, "imports"))["removed"]
        typer.echo(f"{removed:,} imported messages were removed, with what was learnt from them.")
    if files:
        ask = ImportAsk.model_construct(me=me or [], chat=chat, date_order=date_order)
        try:
            is_whole = import_files(archive, files, ask)
        except KeyboardInterrupt:
            typer.echo(
                "\nStopped. Run the same command to go on: nothing is added twice.", err=True
            )
            raise typer.Exit(130) from None
        if not is_whole:
            raise typer.Exit(1)
    if chat and archive.is_group(chat):
        link_names(archive, chat, link or (), matches=link_matches)
    if chat and (learn is not None or not files):
        study(archive, chat, learn)
