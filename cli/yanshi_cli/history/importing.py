"""`yanshi import`: tells how each file fared."""

from collections.abc import Sequence
from pathlib import Path

from yanshi_cli.history.loading import complain, input_files, show_flaws
from yanshi_cli.terminal import show
from yanshi_contracts.ingest.history import NO_LIVE_CHAT
from yanshi_contracts.ingest.long_tasks import FileImported, ImportAsk
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.importing import Importing


def import_files(archive: Archive, paths: Sequence[Path], ask: ImportAsk) -> bool:
    """False if a file was refused, or none was an export."""
    imported, is_whole = [], True
    for each in Importing(archive, ask).run(input_files(paths)):
        if each.refusal:
            complain(f"{each.file}: nothing was imported", each.refusal)
            is_whole &= each.refusal.is_harmless
        else:
            imported.append(each)
            _tell(each)
    if len(imported) > 1:
        show(f"In all: {_summary(imported)}.")
    return is_whole and bool(imported)


def _tell(file: FileImported) -> None:
    chats = file.chats
    if file.warning:
        show(f"  {file.warning}")
    place = f"{len(chats):,} chats" if len(chats) > 1 else f"{chats[0].name} ({chats[0].id})"
    show(f"{file.file}: {_summary([file])}, in {place.strip()}.")
    show_flaws(file)
    if any(chat.id.startswith(NO_LIVE_CHAT) for chat in chats):
        show("  It names no live chat. For the twin to use it in one, import it with --chat.")


def _summary(files: Sequence[FileImported]) -> str:
    added, known, bad, erased = (
        sum(getattr(file, key) for file in files) for key in ("added", "known", "bad", "erased")
    )
    causes = ((bad, "bad rows"), (erased, "of people who were erased"))
    why = ", ".join(f"{count:,} {cause}" for count, cause in causes if count)
    skipped = f"{bad + erased:,} skipped" + (f" ({why})" if why else "")
    return f"{added:,} added, {known:,} already there, {skipped}"
