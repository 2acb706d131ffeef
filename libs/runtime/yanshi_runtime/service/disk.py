"""The room that is left on a disk."""

import shutil
from pathlib import Path

from yanshi_runtime.errors import Outage

_RESERVE_BYTES = 16 * 2**20


def require_room(folder: Path, needed_bytes: int = 0) -> None:
    """Raise `Outage` unless the folder's disk has this much room, and a reserve beyond it."""
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    free = shutil.disk_usage(existing).free
    if free < needed_bytes + _RESERVE_BYTES:
        raise Outage("runtime.service.disk_low", folder=folder, mib=free // 2**20)
