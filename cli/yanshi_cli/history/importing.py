"""`yanshi import`: shows what each file would do, asks, and tells how each fared."""

from collections.abc import Sequence

from yanshi_cli.history.loading import complain, show_flaws
from yanshi_cli.terminal import show, show_table
from yanshi_contracts.ingest.history import NO_LIVE_CHAT
from yanshi_contracts.ingest.long_tasks import ExportedChat, FileImported, PreviewedChat
from yanshi_history.matching.chats import Chats
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.importing import Importing
from yanshi_history.tasks.input_files import InputFile
from yanshi_prompts.transcript import as_data

_CHATS_SHOWN = 20
_REASONS = {
    "id": "which the file names",
    "lines": "which has some of the same lines",
    "earlier": "where this talk was imported before",
    "name": "which has that name",
    "chosen": "as you chose",
    "none": "a chat of its own",
}


def preview_files(importing: Importing, files: Sequence[InputFile]) -> bool:
    """Shows what importing would do. Returns whether any file can be imported."""
    has_any = False
    for file in importing.preview(files):
        if file.refusal:
            complain(f"{file.file}: it would not be imported", file.refusal)
            continue
        has_any = True
        show(f"{file.file}:")
        for chat in file.previews[:_CHATS_SHOWN]:
            _show_preview(chat)
        if unlisted := len(file.previews[_CHATS_SHOWN:]):
            show(f"  and {unlisted:,} more chats")
        show_flaws(file)
    return has_any


def import_files(importing: Importing, files: Sequence[InputFile]) -> bool:
    """Returns False if a file was refused, or none was an export."""
    imported, is_whole = [], True
    for each in importing.run(files):
        if each.refusal:
            complain(f"{each.file}: nothing was imported", each.refusal)
            is_whole &= each.refusal.is_harmless
        else:
            imported.append(each)
            _show_result(each)
    if len(imported) > 1:
        show(f"In all: {_summary(imported)}.")
    return is_whole and bool(imported)


def list_imports(archive: Archive, chat: str | None) -> None:
    chats = Chats(archive)
    imports = [each for each in chats.imports(chat) if chat in (None, each.chat)]
    names = chats.names_of(sorted({each.chat for each in imports}))
    rows = [
        (
            each.id,
            f"{each.at.astimezone(archive.zone):%Y-%m-%d %H:%M}",
            f"{each.lines:,}" if each.finished else f"{each.lines:,} so far",
            _called(ExportedChat(id=each.chat, name=names.get(each.chat, ""))),
            each.file,
        )
        for each in imports
    ]
    if rows:
        show_table([("import", "made", "lines", "chat", "file"), *rows])
    else:
        show("Nothing has been imported.")


def _show_preview(chat: PreviewedChat) -> None:
    you = ", ".join(each.name or each.id for each in chat.people if each.mine)
    others = [
        f"{each.name or each.id} = {each.member}" if each.member else each.name or each.id
        for each in chat.people
        if not each.mine
    ]
    show(
        f"  Into {_called(chat)}, {_REASONS[chat.reason]}.",
        f"  {chat.new:,} lines are new, and {chat.known:,} are already there.",
        f"  You are {you or 'not named in it'}. With {', '.join(others) or 'nobody else'}.",
    )
    show_table([(f"    {line.name}", as_data(line.text)) for line in chat.first_lines])
    for each in chat.moves_from:
        show(f"  An earlier import of this talk moves here from {_called(each)}.")
    if chat.corrects:
        show("  An earlier import has some lines under the wrong person, and is corrected.")
    if not chat.is_live:
        for each in chat.proposals:
            show(f"  If this is {_called(each)}, add --chat {each.id}")


def _show_result(file: FileImported) -> None:
    chats = file.chats
    place = f"{len(chats):,} chats" if len(chats) > 1 else _called(chats[0])
    show(f"{file.file}: {_summary([file])}, in {place}.")
    show_flaws(file)
    if file.moved:
        show(f"  {file.moved:,} lines of an earlier import of this talk moved here.")
    if file.corrected:
        show(f"  {file.corrected:,} lines of an earlier import were given to the right person.")
    if any(chat.id.startswith(NO_LIVE_CHAT) for chat in chats):
        show("  It names no live chat. For the twin to use it in one, import it with --chat.")
    if file.warning:
        show(f"  {file.warning}")


def _called(chat: ExportedChat) -> str:
    return f"{chat.name} ({chat.id})".strip()


def _summary(files: Sequence[FileImported]) -> str:
    added, known, bad, erased = (
        sum(getattr(file, key) for file in files) for key in ("added", "known", "bad", "erased")
    )
    causes = ((bad, "bad rows"), (erased, "of people who were erased"))
    why = ", ".join(f"{count:,} {cause}" for count, cause in causes if count)
    skipped = f"{bad + erased:,} skipped" + (f" ({why})" if why else "")
    return f"{added:,} added, {known:,} already there, {skipped}"
