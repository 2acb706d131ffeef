"""Keeps the parts of libraries that Yanshi never uses out of a server's memory."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from typing import Any

_OPTIONAL = ("pydantic.v1", "h2")
"""FastAPI and the HTTP client load these if they can, at 1.5 MiB each, and bear their absence."""
_INDEXES = ("openai.types", "openai.types.responses", "openai.types.shared", "uvicorn")
"""Each `__init__` imports all of its package: 490 unused modules of types, and a command line."""


def leave_unused_modules_out() -> None:
    """Saves 16 MiB, if called before these libraries are imported."""
    for name in _OPTIONAL:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    for name in _INDEXES:
        if name not in sys.modules and (spec := _find(name)):
            _defer(spec)


def _find(name: str) -> ModuleSpec | None:
    """Finds a package without importing its parents."""
    if not (parent := name.rpartition(".")[0]):
        return PathFinder.find_spec(name)
    above = _find(parent)
    folders = above.submodule_search_locations if above else None
    return PathFinder.find_spec(name, list(folders or ()))


def _defer(spec: ModuleSpec) -> None:
    """Leaves `__init__` unrun until one of its names is asked for. Its modules import as usual."""
    package = sys.modules[spec.name] = module_from_spec(spec)

    def load_and_get(name: str) -> Any:
        # Tools that walk `sys.modules` probe each module for special names.
        if name.startswith("__") or spec.loader is None:
            raise AttributeError(name)
        del vars(package)["__getattr__"]
        spec.loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = load_and_get
