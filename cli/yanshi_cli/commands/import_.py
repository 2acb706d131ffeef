import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yanshi_cli.history.options import Account, DateOrder, Me
from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from
from yanshi_runtime.errors import SetupError

if TYPE_CHECKING:
    from yanshi_contracts.ingest.long_tasks import ImportAsk
    from yanshi_history.tasks.archive import Archive


def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="Exports, folders of them, or - for pasted text."),
    ] = None,
    account: Account = None,
    me: Me = None,
    chat: Annotated[
        str | None, typer.Option(metavar="ID", help="The live chat of the files, by id or name.")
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
    preview: Annotated[
        bool, typer.Option("--preview", help="Only show what importing would do.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="At a terminal, import without asking.")
    ] = False,
    list_them: Annotated[
        bool, typer.Option("--list", help="List the imports, each with its number.")
    ] = False,
    undo_import: Annotated[
        int | None, typer.Option(metavar="NUMBER", min=1, help="Remove one import.")
    ] = None,
    unlink: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Take back one link of --chat.")
    ] = None,
    date_order: DateOrder = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Import chat history. Running it again adds nothing twice."""
    from yanshi_cli.history.importing import list_imports
    from yanshi_cli.history.linking import link_names, show_links, unlink_names
    from yanshi_cli.history.loading import progress
    from yanshi_cli.history.studying import study
    from yanshi_contracts.ingest.long_tasks import NONE, ImportAsk
    from yanshi_history.matching.chats import Chats
    from yanshi_history.tasks.archive import Archive

    changes_a_chat = link or link_matches or unlink or undo or learn is not None
    if not (chat or files or list_them or undo_import) or (changes_a_chat and chat in (None, NONE)):
        raise SetupError("cli.commands.no_file")
    if preview and (changes_a_chat or undo_import or not files):
        raise SetupError("cli.history.preview_alone")
    archive = Archive(settings_from(config, data, port), account, progress)
    if chat and chat != NONE:
        chat = Chats(archive).chat_to_join(chat)
    undone = [archive.path("imports", str(undo_import))] if undo_import else []
    undone += [archive.path("chats", chat, "imports")] if chat and undo else []
    for path in undone:
        removed = archive.client.call("DELETE", path)["removed"]
        typer.echo(f"{removed:,} imported messages were removed, with what was learnt from them.")
    if chat and unlink:
        unlink_names(archive, chat, unlink)
    if files:
        ask = ImportAsk.model_construct(me=me or [], chat=chat, date_order=date_order)
        _import(archive, files, ask, only_preview=preview, yes=yes)
    if list_them:
        list_imports(archive, chat)
    if not chat or chat == NONE or preview:
        return
    if archive.is_group(chat) or link or link_matches:
        link_names(archive, chat, link or (), matches=link_matches)
    if not files:
        show_links(archive, chat)
    if learn is not None or not files:
        study(archive, chat, learn)


def _import(
    archive: "Archive", paths: list[Path], ask: "ImportAsk", *, only_preview: bool, yes: bool
) -> None:
    """At a terminal, the owner sees the preview and is asked. A script is not."""
    from yanshi_cli.history.importing import import_files, preview_files
    from yanshi_cli.history.loading import input_files
    from yanshi_history.tasks.importing import Importing

    importing = Importing(archive, ask)
    try:
        with input_files(paths) as files:
            if only_preview or (sys.stdin.isatty() and sys.stdout.isatty() and not yes):
                if not preview_files(importing, files):
                    raise typer.Exit(1)
                if only_preview:
                    return
                typer.confirm("Import?", default=True, abort=True)
            if not import_files(importing, files):
                raise typer.Exit(1)
    except KeyboardInterrupt:
        typer.echo("\nStopped. Run the same command to go on: nothing is added twice.", err=True)
        raise typer.Exit(130) from None
