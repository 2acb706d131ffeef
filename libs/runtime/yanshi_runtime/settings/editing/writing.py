"""Writes the settings file."""

import os
import tempfile
from pathlib import Path

from yanshi_runtime.errors import SetupError


def write_privately(path: Path, text: str) -> None:
    """Replace the file in one step, readable by its owner alone."""
    path = path.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("wb", dir=path.parent, delete=False) as draft:
            draft.write(text.encode())
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)
    except OSError as error:
        raise SetupError("runtime.settings.unwritable", file=path, cause=error.strerror) from None
