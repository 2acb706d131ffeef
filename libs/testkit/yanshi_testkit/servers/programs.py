"""Outside programs that the slow tests need: from PATH, or else fetched once into the cache."""

import os
import shutil
import subprocess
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
