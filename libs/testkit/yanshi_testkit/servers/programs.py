"""Outside programs that the slow tests need: from PATH, or else fetched once into the cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from yanshi_cli.running.nats_server import unpack_debian_packages

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "yanshi" / "programs"

_CONDA_FORGE = {
    "helm": "kubernetes-helm",
    "kube-apiserver": "kubernetes-server",
    "etcd": "etcd",
    "weed": "seaweedfs",
    "docker-compose": "docker-compose",
}
_DEBIAN = {"prometheus": "prometheus", "promtool": "prometheus"}


def python_with(requirement: str) -> str:
    """Returns a Python in an environment of its own, for an SDK whose pins clash with ours."""
    home = CACHE / requirement.replace("==", "-")
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{home}.lock"):
        if not (home / "installed").exists():
            uv = shutil.which("uv") or shutil.which("uv", path=Path(".tools/uv/bin").absolute())
            if uv is None:
                raise RuntimeError(f"Put uv on PATH, which will install {requirement}.")
            subprocess.run([uv, "venv", "-q", "--clear", "-p", sys.executable, home], check=True)
            subprocess.run([uv, "pip", "install", "-q", "-p", python, requirement], check=True)
            (home / "installed").touch()
    return str(python)


def program(name: str) -> str:
    """Returns a program's path, or raises, so that no test passes by being skipped."""
    if on_path := shutil.which(name):
        return on_path
    home = CACHE / (_CONDA_FORGE | _DEBIAN)[name]
    path, fetcher = home / "bin" / name, "apt-get" if name in _DEBIAN else "micromamba"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{home}.lock"):
        if path.exists():
            return str(path)
        if not shutil.which(fetcher):
            raise RuntimeError(f"Put {name} on PATH, or install {fetcher}, which will fetch it.")
        shutil.rmtree(home, ignore_errors=True)
        if name in _DEBIAN:
            unpack_debian_packages([home.name], home, "usr/bin")
        else:
            create = [fetcher, "create", "-qy", "-p", str(home), "-c", "conda-forge", home.name]
            subprocess.run(create, check=True, stdout=subprocess.DEVNULL)
    return str(path)
