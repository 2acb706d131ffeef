"""A contract for import-linter whose patterns can match part of a name, such as `*_store`."""

import ast
from collections.abc import Iterator
from fnmatch import fnmatchcase
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, cast

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output


class Reserved(Contract):
    """Among the `checked` packages, only `importers` may import the `reserved` names.

    A name is a module, or something in one: `yanshi_judge.tables.runs`. Those that match `but` are
    free to all.
    """

    checked = fields.ListField(subfield=fields.StringField())
    reserved = fields.ListField(subfield=fields.StringField())
    but = fields.ListField(subfield=fields.StringField(), default=[])
    importers = fields.ListField(subfield=fields.StringField())

    def check(self, graph: ImportGraph, verbose: bool, **_: Any) -> ContractCheck:
        faults = [
            f"{module} imports {name}"
            for package in cast(list[str], self.checked)
            for module, file in _modules_of(package)
            if not _matches(module, self.importers)
            for name in _imported_names(file)
            if _matches(name, self.reserved) and not _matches(name, self.but)
        ]
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for fault in check.metadata["faults"]:
            output.print_error(fault, bold=False)


def _matches(name: str, patterns: object) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in cast(list[str], patterns))


def _modules_of(package: str) -> Iterator[tuple[str, Path]]:
    spec = PathFinder.find_spec(package)
    assert spec is not None and spec.origin is not None, package
    folder = Path(spec.origin).parent
    for file in sorted(folder.rglob("*.py")):
        yield ".".join(file.relative_to(folder.parent).with_suffix("").parts), file


def _imported_names(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
