"""The `yanshi` command as a fork of a process that has done its imports, which are most of a start.

A fork has its own arguments, environment, folder, output and session, as the real command would.
"""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from yanshi_cli.main import main
from yanshi_testkit.servers.program import Leader, Program

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["yanshi_testkit.running.preloaded"])


class Fork:
    """A started command, with as much of `subprocess.Popen` as a `Program` uses."""

    def __init__(
        self, command: Sequence[str], folder: Path, env: Mapping[str, str], streams: Sequence[Path]
    ) -> None:
        """Starts the command. `streams` are the files for its input, output and errors."""
        self.process = _CONTEXT.Process(target=_become, args=(command, folder, dict(env), streams))
        self.process.start()
        assert self.process.pid
        self.pid = self.process.pid
        # Until it leads a session, whoever looks for its processes would find none.
        while self.poll() is None and not _leads_session(self.pid):
            self.process.join(0.002)

    def poll(self) -> int | None:
        return self.process.exitcode

    def terminate(self) -> None:
        self.process.terminate()


class ForkedProgram(Program):
    def _launch(self) -> Leader:
        self.log.touch()
        streams = (Path(os.devnull), self.log, self.log)
        return Fork(self.command, self.log.parent, self.env or os.environ, streams)


def run_forked(
    command: Sequence[str], folder: Path, env: Mapping[str, str], given: str, timeout: float
) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end, as `subprocess.run` would."""
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("input", "output", "errors")]
        streams[0].write_text(given, encoding="utf-8")
        fork = Fork(command, folder, env, streams)
        fork.process.join(timeout)
        if (code := fork.poll()) is None:
            os.killpg(fork.pid, signal.SIGKILL)
            raise subprocess.TimeoutExpired(command, timeout)
        output, errors = (stream.read_text(encoding="utf-8") for stream in streams[1:])
    return subprocess.CompletedProcess(command, code, output, errors)


def _leads_session(pid: int) -> bool:
    try:
        return os.getsid(pid) == pid
    except ProcessLookupError:
        return False


def _become(
    command: Sequence[str], folder: Path, env: Mapping[str, str], streams: Sequence[Path]
) -> None:
    gc.enable()
    os.setsid()
    for number, path in enumerate(streams):
        with path.open("ab" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    sys.stdin = os.fdopen(0, encoding="utf-8")
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.argv = list(command)
    threading.Thread(target=_stop_with_starter, daemon=True).start()
    main()


def _stop_with_starter() -> None:
    if starter := multiprocessing.parent_process():
        starter.join()
        os.kill(os.getpid(), signal.SIGTERM)
