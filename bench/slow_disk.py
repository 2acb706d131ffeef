"""Makes every fsync of the programs that a benchmark starts take longer, as on a cheap server."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from bench.installs import TOOLS

SLOW_FSYNC_MS = 3

_SOURCE = f"""
#include <sys/syscall.h>
#include <unistd.h>
int fsync(int file) {{ usleep({SLOW_FSYNC_MS * 1000}); return syscall(SYS_fsync, file); }}
int fdatasync(int file) {{ usleep({SLOW_FSYNC_MS * 1000}); return syscall(SYS_fdatasync, file); }}
"""


@contextmanager
def slow_disk() -> Iterator[None]:
    """Needs Linux and a C compiler."""
    library = TOOLS / "slow_fsync.so"
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", str(library)]
    subprocess.run(build, input=_SOURCE, text=True, check=True)
    with patch.dict(os.environ, LD_PRELOAD=str(library)):
        yield
