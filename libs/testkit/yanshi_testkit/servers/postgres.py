"""A real PostgreSQL server in a temporary folder."""

import asyncio
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import asyncpg
from filelock import FileLock

from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.servers.program import Program
from yanshi_testkit.waiting import eventually

UNPACKED = Path(__file__).parents[3] / ".tools" / "postgresql"
INSTALL = "Install PostgreSQL: `sudo apt install postgresql`, or `brew install postgresql`."
# The database is thrown away, and a killed server loses nothing that it left in the page cache.
FAST = ("fsync=off",)


class Postgres:
    """A server that runs inside `async with`, and holds on to no event loop."""

    def __init__(self, *, durable: bool = False) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="yanshi-postgres-"))
        self._binaries = _find_binaries()
        self._names = (f"test_{number}" for number in itertools.count())
        self._as_user = []
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "nobody")
            self._as_user = ["setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"]
            self._as_user.append("--pdeathsig=INT")
        libraries = os.pathsep.join(map(str, UNPACKED.glob("root/usr/lib/*-linux-*")))
        settings = ("max_connections=400", "unix_socket_directories=", *(() if durable else FAST))
        self.program = Program(
            [
                *self._as_user,
                self._binaries / "postgres",
                *("-D", "data", "-h", LOOPBACK, "-p", str(self.port)),
                *(f"--{setting}" for setting in settings),
            ],
            self.folder / "postgres.log",
            {**os.environ, "LD_LIBRARY_PATH": libraries} if libraries else None,
        )

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://yanshi@{LOOPBACK}:{self.port}/{database}"

    async def create_database(self, template: str = "template1") -> str:
        """Return the URL of a new database: an empty one, or a copy of the one that is named."""
        name = next(self._names)
        await self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    async def start(self) -> None:
        if not (self.folder / "data").exists():
            await asyncio.to_thread(self._initialise)
        self.program.start()
        await eventually(self._answers, timeout=60)

    async def stop(self) -> None:
        """A fast shutdown: clients are dropped, and the data is left clean."""
        if self.program.running:
            os.kill(self.program.pid, signal.SIGINT)
            await eventually(lambda: not self.program.running)

    async def kill(self) -> None:
        await self.program.kill()
        # A killed server that nobody has reaped yet would still seem to hold this lock.
        (self.folder / "data" / "postmaster.pid").unlink(missing_ok=True)

    async def restart(self) -> None:
        await self.stop()
        await self.start()

    async def __aenter__(self) -> Self:
        try:
            await self.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.stop()
        finally:
            await self.kill()
            shutil.rmtree(self.folder)

    def _initialise(self) -> None:
        options = ["-D", "data", "-U", "yanshi", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        _run([*self._as_user, self._binaries / "initdb", *options], self.folder, self.program.env)

    async def _execute(self, statement: str) -> None:
        connection = await asyncpg.connect(self.url())
        try:
            await connection.execute(statement)
        finally:
            await connection.close()

    async def _answers(self) -> bool:
        self.program.check_running()
        try:
            await self._execute("SELECT 1")
        except (OSError, asyncpg.PostgresError):
            return False
        return True


def _find_binaries() -> Path:
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    debian = "usr/lib/postgresql/*/bin/initdb"
    if installed := sorted(Path("/").glob(debian)):
        return installed[-1].parent
    if not shutil.which("apt-get"):
        raise RuntimeError(INSTALL)
    UNPACKED.mkdir(parents=True, exist_ok=True)
    with FileLock(UNPACKED / "lock"):
        if not (UNPACKED / "root").exists():
            _unpack_debian_packages()
    return next((UNPACKED / "root").glob(debian)).parent


def _unpack_debian_packages() -> None:
    """Fetch the server and whatever it lacks on this system, with no need for root."""
    for folder in ("lists/partial", "cache/archives/partial"):
        (UNPACKED / folder).mkdir(parents=True, exist_ok=True)
    apt = ["apt-get", "-qy", f"-oDir::State::Lists={UNPACKED}/lists", "-oDebug::NoLocking=1"]
    apt.append(f"-oDir::Cache={UNPACKED}/cache")
    try:
        _run([*apt, "update"], UNPACKED)
        _run([*apt, "install", "-d", "--no-install-recommends", "postgresql"], UNPACKED)
    except RuntimeError as error:
        raise RuntimeError(INSTALL) from error
    for package in UNPACKED.glob("cache/archives/*.deb"):
        _run(["dpkg-deb", "-x", package, "unpacking"], UNPACKED)
    (UNPACKED / "unpacking").rename(UNPACKED / "root")


def _run(command: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None = None) -> None:
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
