"""Finds every regular expression in the product, and how each is applied.

Run it in a fresh interpreter, since it watches the product's modules as they are imported.
A pydantic field's `pattern` is left out: its engine never backtracks.
"""

import ast
import importlib
import inspect
import pkgutil
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

import yaml

_METHODS = {"match", "fullmatch", "search", "finditer", "findall", "sub", "subn", "split"}
_STAND_IN = "ab"
"""For a part of a pattern that is known only at run time, such as a name."""

_Compiled = dict[tuple[str, int], list[re.Pattern[Any]]]
"""Patterns by the file and line that compiled them."""


@dataclass(frozen=True)
class Use:
    where: str
    pattern: re.Pattern[Any]
    method: str


def find_uses() -> list[Use]:
    modules, compiled = _import_product()
    trees = {module: _parsed(module) for module in modules}
    uses = [
        Use(f"{module.__name__}:{call.lineno}", pattern, method)
        for module, tree in trees.items()
        for call in ast.walk(tree)
        if isinstance(call, ast.Call) and _function_of_re(call) in (*_METHODS, "compile")
        for pattern in compiled[str(module.__file__), call.lineno] or _evaluated(call, module)
        for method in _methods(call, module, trees)
    ]
    return [*uses, *_uses_in_scenes(modules)]


def _import_product() -> tuple[list[ModuleType], _Compiled]:
    compiled: _Compiled = defaultdict(list)
    original = re.compile

    def recording(pattern: Any, flags: int = 0) -> re.Pattern[Any]:
        caller = sys._getframe(1)
        compiled[caller.f_code.co_filename, caller.f_lineno].append(original(pattern, flags))
        return original(pattern, flags)

    with patch("re.compile", recording):
        modules = [importlib.import_module(name) for name in _module_names()]
        for module in modules:
            # Some patterns are compiled on first use, by a function that takes nothing.
            for function in list(vars(module).values()):
                is_cached = "cache_info" in dir(type(function))
                if is_cached and re.match(r"\(\) -> .*Pattern", str(inspect.signature(function))):
                    function()
    return modules, compiled


def _module_names() -> Iterator[str]:
    for package in pkgutil.iter_modules():
        if package.name.startswith("yanshi_") and package.name != __package__:
            folders = importlib.import_module(package.name).__path__
            for module in pkgutil.walk_packages(folders, f"{package.name}."):
                if not module.name.endswith("__main__") and ".migrations." not in module.name:
                    yield module.name


def _parsed(module: ModuleType) -> ast.Module:
    """The module's syntax tree, in which each node knows its parent."""
    tree = ast.parse(Path(str(module.__file__)).read_text(encoding="utf-8"))
    for parent in ast.walk(tree):
        for child in ast.iter_child_nodes(parent):
            vars(child)["parent"] = parent
    return tree


def _parents(node: ast.AST) -> Iterator[ast.AST]:
    while "parent" in vars(node):
        node = vars(node)["parent"]
        yield node


def _function_of_re(call: ast.Call) -> str | None:
    match call.func:
        case ast.Attribute(value=ast.Name(id="re"), attr=name):
            return name
    return None


def _methods(call: ast.Call, module: ModuleType, trees: dict[ModuleType, ast.Module]) -> set[str]:
    """How a call's pattern is applied. Where that is not plain, `finditer`, which costs most."""
    if (function := _function_of_re(call)) != "compile":
        return {str(function)}
    mentions: list[ast.AST] = [call]
    match next(_parents(call)):
        case ast.Assign(targets=[ast.Name(id=name)]) if name in vars(module):
            mentions = [
                node
                for user, tree in trees.items()
                if vars(user).get(name) is vars(module)[name]
                for node in _names_read(tree)
                if node.id == name
            ]
    named = {getattr(next(_parents(node)), "attr", "finditer") for node in mentions}
    return named & _METHODS or {"finditer"}


@cache
def _names_read(tree: ast.Module) -> list[ast.Name]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return [name for name in names if isinstance(name.ctx, ast.Load)]


def _evaluated(call: ast.Call, module: ModuleType) -> Iterator[re.Pattern[Any]]:
    """The patterns of a call inside a function, one for each round of the loops around it."""
    scopes = [dict(vars(module))]
    for parent in reversed(list(_parents(call))):
        loops = [parent] if isinstance(parent, ast.For) else getattr(parent, "generators", [])
        for loop in loops:
            scopes = [inner for scope in scopes for inner in _rounds(loop, scope)]
    flags = re.NOFLAG
    for node in ast.walk(call):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "re":
            flags |= re.RegexFlag.__members__.get(node.attr, re.NOFLAG)
    for scope in scopes:
        yield re.compile(_value(call.args[0], scope), flags)


def _rounds(loop: ast.For | ast.comprehension, scope: dict[str, Any]) -> list[dict[str, Any]]:
    source = f"[locals().copy() for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}]"
    try:
        return [scope | names for names in eval(source, dict(scope))] or [scope]
    except NameError:
        return [scope]


def _value(node: ast.expr, scope: dict[str, Any]) -> Any:
    try:
        return eval(ast.unparse(node), scope)
    except NameError as unknown:
        return _value(node, scope | {str(unknown.name): _STAND_IN})
    except (AttributeError, TypeError):
        return _STAND_IN


def _uses_in_scenes(modules: list[ModuleType]) -> Iterator[Use]:
    """What the scenes of `yanshi eval` look for in a reply."""
    folders = {Path(str(module.__file__)).parent for module in modules}
    for file in (file for folder in sorted(folders) for file in folder.glob("*.yaml")):
        for source in _scene_patterns(yaml.safe_load(file.read_text(encoding="utf-8"))):
            yield Use(file.name, re.compile(source, re.IGNORECASE), "search")


def _scene_patterns(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (value[key] for key in ("has", "lacks") if key in value)
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _scene_patterns(inner)
