"""Each contender, installed as its users would install it, under `.tools`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
TOOLS = CHECKOUT / ".tools"
ASTRBOT_VERSION = "4.29.3"
ASTRBOT_PYTHON = "3.12"


def install_yanshi() -> Path:
    """Build the wheel and install it afresh. Return the virtual environment."""
    venv = TOOLS / "yanshi-installed"
    with tempfile.TemporaryDirectory() as built:
        _uv("build", "--wheel", "--out-dir", built, CHECKOUT)
        _uv("venv", "--clear", "--python", sys.executable, venv)
        _install(venv, "-c", CHECKOUT / "requirements.lock", *Path(built).glob("*.whl"))
    return venv


def install_astrbot() -> Path:
    venv = TOOLS / f"astrbot-{ASTRBOT_VERSION}"
    if not (venv / "bin" / "astrbot").exists():
        _uv("venv", "--clear", "--python", _python_for_astrbot(), venv)
        _install(venv, f"astrbot=={ASTRBOT_VERSION}")
    return venv


def size_without_bytecode(venv: Path) -> int:
    files = (path for path in venv.rglob("*") if path.is_file() and not path.is_symlink())
    return sum(path.stat().st_size for path in files if path.suffix != ".pyc")


def _python_for_astrbot() -> str | Path:
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    if found := next(pyenv.glob(f"versions/{ASTRBOT_PYTHON}.*/bin/python"), None):
        return found
    if shutil.which("micromamba"):
        prefix = TOOLS / f"python-{ASTRBOT_PYTHON}"
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", str(prefix)]
        subprocess.run([*create, f"python={ASTRBOT_PYTHON}"], check=True)
        return prefix / "bin" / "python"
    return f">={ASTRBOT_PYTHON}"  # uv finds one, or fetches one.


def _install(venv: Path, *what: str | Path) -> None:
    _uv("pip", "install", "--python", venv, "--compile-bytecode", *what)


def _uv(*args: str | Path) -> None:
    subprocess.run([os.environ.get("UV", "uv"), "--quiet", *args], check=True)
