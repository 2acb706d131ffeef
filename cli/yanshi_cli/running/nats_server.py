"""The `nats-server` that `yanshi up` runs as its child: on loopback, behind a generated token."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.ports import free_port

_INSTALL_LINES = {"darwin": "brew install nats-server", "win32": "scoop install nats-server"}
_OTHER_SYSTEMS = "your package manager, or from https://github.com/nats-io/nats-server/releases"


def find_binary() -> str:
    if on_path := shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin"):
        return on_path
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "yanshi"
    if not (cache / "nats-server").exists():
        if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
            how = _INSTALL_LINES.get(sys.platform, _OTHER_SYSTEMS)
            raise SetupError("cli.running.no_nats", how=how)
        try:
            print("Fetching nats-server from this system's packages (once).", file=sys.stderr)
            unpack_debian_packages(["nats-server"], cache, "usr/sbin/nats-server")
        except (OSError, subprocess.CalledProcessError) as error:
            cause = (getattr(error, "stderr", "") or str(error)).strip().splitlines()[-1]
            raise SetupError("cli.running.nats_not_fetched", cause=cause) from None
    return str(cache / "nats-server")


def unpack_debian_packages(packages: list[str], cache: Path, wanted: str) -> None:
    """Take one path out of the distribution's packages, without root. apt checks the signatures."""
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        work = Path(scratch)
        (work / "lists" / "partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={work}/lists", f"-oDir::Cache={work}"]

        def run(*command: str) -> None:
            subprocess.run(command, cwd=work, check=True, capture_output=True, text=True)

        # One broken third-party source must not stop the download.
        with contextlib.suppress(subprocess.CalledProcessError):
            run(*apt, "update")
        run(*apt, "download", *packages)
        for package in work.glob("*.deb"):
            run("dpkg-deb", "-x", package.name, "root")
        (work / "root" / wanted).replace(cache / Path(wanted).name)


class NatsServer:
    """The server's settings and command. Its address and token last through its restarts."""

    def __init__(self, folder: Path) -> None:
        self._config = folder / "nats.conf"
        self._pid_file = folder / "nats.pid"
        self._end_orphan()
        token, port = secrets.token_hex(16), free_port()
        self.url = f"nats://{token}@127.0.0.1:{port}"
        config = {
            "server_name": f"yanshi-{secrets.token_hex(8)}",
            "host": "127.0.0.1",
            "port": port,
            "pid_file": str(self._pid_file.absolute()),
            "authorization": {"token": token},
            "jetstream": {"store_dir": str((folder / "nats").absolute())},
        }
        self._config.touch(mode=0o600)
        self._config.write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")
        self.command = [find_binary(), "--config", str(self._config)]

    def _end_orphan(self) -> None:
        """End the server that a killed run left behind, once its greeting proves which it is."""
        with contextlib.suppress(OSError, ValueError):
            old = json.loads(self._config.read_text(encoding="utf-8"))
            with socket.create_connection(("127.0.0.1", old["port"]), timeout=1) as connection:
                if old["server_name"].encode() in connection.recv(4096):
                    os.kill(int(self._pid_file.read_text()), signal.SIGTERM)
