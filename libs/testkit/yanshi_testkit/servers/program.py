"""A program that is run with all its children, and that leaves none of them behind."""

import atexit
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import psutil

from yanshi_testkit.waiting import eventually

# Where Linux offers it, a program is told to stop even when its starter is killed outright.
_TIED_TO_STARTER = ["setpriv", "--pdeathsig", "TERM"] if shutil.which("setpriv") else []


def is_alive(process: psutil.Process) -> bool:
    try:
        # A killed process shows as a zombie while its other threads still hold its files.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.NoSuchProcess:
        return False


class Leader(Protocol):
    """The first process of a program, which leads a session of its own."""

    pid: int

    def poll(self) -> int | None: ...
    def terminate(self) -> None: ...


class Program:
    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """Prepares a command that will run in the folder of its log."""
        self.command = [str(word) for word in command]
        self.log = log
        self.env = env
        self._leader: Leader | None = None
        self._sessions: set[int] = set()
        self._known: set[psutil.Process] = set()

    def start(self) -> None:
        self._leader = self._launch()
        self._sessions.add(self._leader.pid)
        atexit.register(self._kill_all)

    def _launch(self) -> Leader:
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [*_TIED_TO_STARTER, *self.command],
                cwd=self.log.parent,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def pid(self) -> int:
        assert self._leader, "it was never started"
        return self._leader.pid

    @property
    def running(self) -> bool:
        return self._leader is not None and self._leader.poll() is None

    @property
    def exit_code(self) -> int | None:
        return self._leader.poll() if self._leader else None

    def output(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace")

    def check_running(self) -> None:
        if not self.running:
            raise RuntimeError(f"{' '.join(self.command)} has ended:\n{self.output()[-4000:]}")

    def processes(self) -> list[psutil.Process]:
        """The program and all that it started, orphans too, oldest first."""
        self._known = set(filter(is_alive, self._known))
        sessions = set()
        for pid in psutil.pids():
            with suppress(OSError, psutil.NoSuchProcess):
                if (session := os.getsid(pid)) in self._sessions:
                    sessions.add(session)
                    process = psutil.Process(pid)
                    self._known.add(process)
                    if pid == session:
                        self._known.update(process.children(recursive=True))
        # The id of a session that has ended may be given to a stranger.
        self._sessions = sessions
        return sorted(filter(is_alive, self._known), key=lambda p: (p.create_time(), p.pid))

    async def stop(self, timeout: float = 30) -> int:
        """Send SIGTERM to the program alone, and return its exit code."""
        assert self._leader, "it was never started"
        self.processes()
        self._leader.terminate()
        await eventually(lambda: not self.running, timeout)
        assert self.exit_code is not None
        return self.exit_code

    async def kill(self) -> None:
        """Send SIGKILL to every one of its processes."""
        await eventually(lambda: not self._kill_all() and not self.running)
        atexit.unregister(self._kill_all)

    def _kill_all(self) -> list[psutil.Process]:
        processes = self.processes()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return processes
