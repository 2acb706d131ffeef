"""Rule 24, and the page that names each rule's test."""

import ast
import importlib
import re
from inspect import get_annotations
from pathlib import Path
from typing import get_args

import pytest
from sqlalchemy import Table

from yanshi_contracts.common.base import STATEFUL_SERVICES
from yanshi_contracts.judge.chats import ChatSettings
from yanshi_runtime.channels import Endpoint, channel
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.settings.section import Section

ROOT = Path(__file__).parents[2]
PRODUCT = ("cli", "services", "libs/contracts", "libs/runtime", "libs/channels", "libs/history")
READ_BY_NAME = {"Models", "McpServer"}
"""A role is looked up by its name, and a server's keys go to its bridge as JSON."""
READING = ("select", "count", "returning", "sum")


def files(*folders):
    return [file for folder in folders for file in (ROOT / folder).rglob("*.py")]


def source(*folders):
    return "\n".join(file.read_text(encoding="utf-8") for file in files(*folders))


def sections():
    of_channels = (channel(name).settings for name in get_args(Endpoint))
    return (Settings, ChatSettings, *Section.__subclasses__(), *of_channels)


def settings():
    """Each as the name of the class that first declares it, and its key."""
    return {
        (next(base for base in reversed(each.mro()) if key in get_annotations(base)).__name__, key)
        for each in sections()
        for key in each.model_fields
    }


def test_every_setting_is_read_and_documented():
    read = set(
        re.findall(
            r'[."](\w+)', source("cli", "services", "libs/runtime", "libs/channels", "libs/history")
        )
    )
    pages = {page.stem: page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md")}
    of_chats = "".join(pages[name] for name in ("speaking", "groups", "tools"))

    assert len(settings()) > 100 and {key for _, key in settings()} - read == set()
    for section, key in settings():
        page = of_chats if section == "ChatSettings" else pages["settings"]
        assert re.search(rf"`{key}`|`\[[\w.]*\b{key}[.\]]", page), (section, key)


@pytest.mark.thorough
@pytest.mark.timeout(400)
def test_every_setting_is_read_from_its_own_section():
    """By types, since a key such as `model` is also the name of much else."""
    from mypy import build, nodes, options, types

    chosen = options.Options()
    chosen.export_types = chosen.preserve_asts = chosen.ignore_missing_imports = True
    chosen.incremental = False
    # Checking the libraries would take most of the time, and none of them reads a setting.
    chosen.follow_imports = "skip"
    chosen.per_module_options = {"pydantic.*": {"follow_imports": "silent"}}
    code = (file for file in files(*PRODUCT) if "migrations" not in file.parts)
    typed = build.build([build.BuildSource(str(f), _module(f)) for f in code], chosen).types

    declaring = {f"{each.__module__}.{each.__name__}" for each in sections()}
    read = {
        (base.name, member.name)
        for member in typed
        if isinstance(member, nodes.MemberExpr) and member.expr in typed
        for kind in map(types.get_proper_type, types.flatten_nested_unions([typed[member.expr]]))
        if isinstance(kind, types.Instance)
        for base in kind.type.mro
        if base.fullname in declaring
    }
    assert {each for each in settings() - read if each[0] not in READ_BY_NAME} == set()


def _module(file):
    parts = file.with_suffix("").parts
    start = max(n for n, part in enumerate(parts) if part.startswith("yanshi_"))
    return ".".join(parts[start:]).removesuffix(".__init__")


@pytest.mark.parametrize("service", STATEFUL_SERVICES)
def test_every_table_is_queried(service):
    """Writing to it is not enough."""
    module = importlib.import_module(f"yanshi_{service}.tables")
    names_in_code = {t.name: name for name, t in vars(module).items() if isinstance(t, Table)}
    queried = set()
    for file in files(f"services/{service}"):
        nodes = list(ast.walk(ast.parse(code := file.read_text(encoding="utf-8"))))
        calls = (n for n in nodes if isinstance(n, ast.Call))
        reads = [n for n in calls if getattr(n.func, "id", getattr(n.func, "attr", "")) in READING]
        names = {n.id for call in reads for n in ast.walk(call) if isinstance(n, ast.Name)}
        for short, long in re.findall(r"([\w, ]+) = (\w+\.c\b(?:, \w+\.c\b)*)", code):
            pairs = zip(re.findall(r"\w+", short), re.findall(r"(\w+)\.c", long), strict=False)
            queried |= {table for name, table in pairs if name in names}
        queried |= names

    assert [t for t in module.Base.metadata.tables if names_in_code.get(t) not in queried] == []


def test_every_rule_names_tests_that_exist():
    page = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| (\d+) \|.*\| (`test_.*) \|$", page, re.MULTILINE))
    existing = set(re.findall(r"def (test_\w+)", source("tests")))

    assert {*range(1, 25), 26, 31} <= set(map(int, rows))
    assert set(re.findall(r"test_\w+", " ".join(rows.values()))) - existing == set()
