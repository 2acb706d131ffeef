"""One process at a time in each part of the data folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from yanshi_runtime.errors import SetupError


@contextmanager
def sole_user(data_dir: Path, name: str, *, wait_s: float = 2) -> Iterator[None]:
    """Holds the lock of one part of the data folder, or raises `SetupError`.

    The system frees the lock when its process dies. The wait is for one that is exiting.
    """
    lock = FileLock(data_dir / "run" / f"{name}.lock", thread_local=False)
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data_dir / "run").mkdir(mode=0o700, exist_ok=True)
        lock.acquire(timeout=wait_s)
    except Timeout:
        raise SetupError("runtime.service.already_running", folder=data_dir) from None
    except OSError as error:
        raise SetupError(
            "runtime.service.folder_unusable", folder=data_dir, cause=error.strerror
        ) from None
    try:
        yield
    finally:
        lock.release()
