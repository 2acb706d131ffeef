"""Writes a command's output file, and loses nothing that had its name."""

import filecmp
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def writing(path: Path, *, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """Give a file that takes this name once it is whole. A different earlier file is kept."""
    if path.exists() and not path.is_file():
        # Such as /dev/stdout, which must not be replaced.
        with path.open("wb") as output:
            yield output
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / "draft"
        draft.touch(mode=mode)
        with draft.open("wb") as output:
            yield output
            output.flush()
            os.fsync(output.fileno())
        if path.exists() and not filecmp.cmp(draft, path, shallow=False):
            keep_copy(path)
        draft.replace(path)


def keep_copy(path: Path) -> None:
    """Copy the file to a free name beside it, such as `report.replaced-1.html`, and say so."""
    names = (path.with_stem(f"{path.stem}.replaced-{number}") for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    copy.touch(mode=0o600, exist_ok=False)
    shutil.copyfile(path, copy)
    print(f"The earlier {path.name} is kept as {copy}.")
