"""Rule 24, and the page that names each rule's test."""

import importlib
import re
from pathlib import Path

from yanshi_contracts.base import STATEFUL_SERVICES
from yanshi_contracts.personas import ChatSettings
from yanshi_runtime.settings.root import Settings

ROOT = Path(__file__).parents[2]


def source(*folders, without=()):
    files = (file for folder in folders for file in (ROOT / folder).rglob("*.py"))
    kept = (file for file in files if not set(without) & set(file.parts))
    return "\n".join(file.read_text(encoding="utf-8") for file in kept)


def test_every_setting_is_read():
    schema = Settings.model_json_schema()
    tables = [schema, *schema["$defs"].values(), ChatSettings.model_json_schema()]
    keys = {key for table in tables for key in table.get("properties", ())}
    read = set(re.findall(r'[."](\w+)', source("cli", "services", "libs/runtime", "libs/twin")))

    assert len(keys) > 50 and keys - read == set()


def test_every_table_is_used():
    for service in STATEFUL_SERVICES:
        tables = importlib.import_module(f"yanshi_{service}.tables").Base.metadata.tables
        code = source(f"services/{service}", without=("tables.py", "migrations"))

        assert [
            name for name in tables if not re.search(rf"\b{name}\.c\b|select\({name}\b", code)
        ] == []


def test_every_rule_names_tests_that_exist():
    page = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| (\d+) \|.*\| (`test_.*) \|$", page, re.MULTILINE))
    existing = set(re.findall(r"def (test_\w+)", source("tests")))

    assert list(rows) == [str(number) for number in range(1, 25)]
    assert set(re.findall(r"test_\w+", " ".join(rows.values()))) - existing == set()
