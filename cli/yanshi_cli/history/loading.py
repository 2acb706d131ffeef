"""The files that a command reads and writes, and its progress bar."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import typer

from yanshi_cli.terminal import show
from yanshi_cli.writing import writing
from yanshi_contracts.ingest.history import MAX_IMPORT_TEXT_CHARS
from yanshi_contracts.ingest.long_tasks import FileRead, FileRefusal, Stage
from yanshi_history.exports.source import Source
from yanshi_history.formats.detection import files_in
from yanshi_history.tasks.input_files import InputFile
from yanshi_runtime.errors import SetupError
from yanshi_runtime.text.incoming import clean

PASTED = Path("-")
_STEPS = 200


@contextmanager
def input_files(paths: Sequence[Path]) -> Iterator[list[InputFile]]:
    """Gives the files at these paths. Pasted text is kept in a temporary file meanwhile."""
    with ExitStack() as stack:
        files = []
        for path, is_optional in files_in(paths):
            if path != PASTED:
                files.append(InputFile(clean(str(path)), Source(path), is_optional))
                continue
            if sys.stdin.isatty():
                show("Paste the messages, then press Ctrl-D (on Windows, Ctrl-Z and Enter).")
            pasted = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "pasted.txt"
            with pasted.open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
            files.append(InputFile("pasted text", Source(pasted), False))
        yield files


@contextmanager
def progress(stage: Stage, file: str = "") -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share that is done."""
    # The archive does not say how much is to come.
    hidden = stage == "gathering" or not sys.stderr.isatty()
    label = f"{stage.capitalize()} {file}".strip()
    with typer.progressbar(length=_STEPS, label=label, file=sys.stderr, hidden=hidden) as bar:
        yield lambda share: bar.update(int(share * _STEPS) - bar.pos)


def show_flaws(file: FileRead) -> None:
    for row in file.bad_rows:
        show(f"  skipped {row}")
    if unlisted := file.bad - len(file.bad_rows):
        show(f"  and {unlisted:,} more bad rows")
    if file.shortened:
        show(f"  {file.shortened:,} cut at the limit of {MAX_IMPORT_TEXT_CHARS:,} characters")


def complain(label: str, refusal: FileRefusal) -> None:
    show(f"yanshi: {label}: {refusal.detail}", file=sys.stderr)


def save(path: Path, text: str) -> None:
    try:
        with writing(path) as output:
            output.write(text.encode())
    except OSError as error:
        raise SetupError("cli.history.not_written", path=path, cause=error.strerror) from None
