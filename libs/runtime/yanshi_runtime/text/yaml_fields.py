"""The YAML of a persona or a skill, where what is typed as text stays that text.

YAML gives a meaning to much that people write: `666`, `[捂脸]`, `@name`, a colon, ` #话题`. So each
plain text is put in quotes before YAML reads it, with every line left in its place.
"""

import json
import re
import textwrap
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_runtime.errors import WordedError
from yanshi_runtime.text.files import loses_backslashes

_KEY = re.compile(r"([A-Za-z_][\w-]*+)[ \t]*+[:：][^\S\n]*+", re.ASCII)
_ITEM = re.compile(r"(\s*+)[-•](?!--)\s*+")
_BLOCK_HEADER = re.compile(r"[|>][-+\d]{0,2}\s*+(?:#.*)?")
_QUOTED = re.compile(r"""(?:"((?:[^"\\]|\\.)*+)"|'(?:[^']|'')*+')(?:\s*+#[^\n]*+)*+""", re.DOTALL)
_COMMENT = re.compile(r"(?:^|\s)#+(?:\s|$)")
_CHINESE_COMMA = re.compile(r"""(?<=["'])[，、] ?(?=["'])""")
_NOTHING = ("", "~", "null")


class BadLine(WordedError):
    """Names a line of a file, and what is wrong with that line."""

    def __init__(self, line: int, cause: Phrase) -> None:
        super().__init__("runtime.text.bad_line", line=line, cause=cause)


class Fields(NamedTuple):
    values: dict[str, Any]
    """Every scalar is a string. A key with no value is left out."""
    lines: dict[str, int]


def read_fields(text: str, *, lists: Collection[str] = (), plain: Collection[str] = ()) -> Fields:
    """Reads each key as a text, those in `lists` as lists, and those in `plain` as any YAML."""
    entries = _entries(textwrap.dedent(text).split("\n"), lists)
    source = "\n".join(_as_yaml(entry, lists, plain) for entry in entries)
    try:
        loader = _Loader(source)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise BadLine(root.start_mark.line + 1 if root else 1, phrase("runtime.text.no_keys"))
        values = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "scanning" in str(error.context) else error.problem_mark
        raise BadLine(
            mark.line + 1 if mark else 1,
            phrase("runtime.text.not_yaml", problem=error.problem),
        ) from None
    except yaml.reader.ReaderError as error:
        line = source.count("\n", 0, error.position) + 1
        raise BadLine(line, phrase("runtime.text.control_character")) from None
    except RecursionError:
        raise BadLine(1, phrase("runtime.text.deep_lists")) from None
    return Fields(values, {key.value: key.start_mark.line + 1 for key, _ in root.value})


@dataclass
class _Entry:
    """A key's or a list item's lines. Lines that are neither have no `lead`."""

    line: int
    key: str
    lead: str
    value: list[str]
    is_item: bool = False


def _entries(lines: list[str], lists: Collection[str]) -> Iterator[_Entry]:
    entry = _Entry(line=1, key="", lead="", value=[])
    indent, in_list = 0, False
    for number, line in enumerate(lines, 1):
        if found := _KEY.match(line):
            key, value = found[1].lower(), line[found.end() :].lstrip()
            started = _Entry(number, key, f"{key}: ", [value])
            in_list = key in lists and value[:1] in ("", "#")
        elif in_list and (found := _ITEM.match(line)) and _is_next_item(entry, found[1], indent):
            indent = indent if entry.is_item else len(found[1])
            started = _Entry(number, entry.key, " " * indent + "- ", [line[found.end() :]], True)
        elif line[:1].strip() not in ("", "#"):
            started = _Entry(number, "", "", [line])
        else:
            entry.value.append(line)
            continue
        if entry.value:
            yield entry
        entry = started
    yield entry


def _is_next_item(entry: _Entry, spaces: str, indent: int) -> bool:
    """Returns whether a dash starts an item. One indented under an item is part of its text."""
    return not entry.is_item or len(spaces) < indent + 2


def _as_yaml(entry: _Entry, lists: Collection[str], plain: Collection[str]) -> str:
    value = "\n".join(entry.value)
    if (quoted := _QUOTED.fullmatch(value.strip())) and loses_backslashes(quoted[1] or ""):
        raise BadLine(entry.line, phrase("runtime.text.windows_path"))
    if entry.key in lists and not entry.is_item and value.lstrip().startswith("["):
        return entry.lead + _CHINESE_COMMA.sub(", ", value)
    is_yaml = (
        not entry.lead
        or entry.key in plain
        or quoted
        or _BLOCK_HEADER.fullmatch(entry.value[0])
        or any(_KEY.match(line.lstrip()) for line in entry.value[1:])
    )
    text = "" if is_yaml else _folded(entry)
    if not text or (text in _NOTHING and not entry.is_item):
        return entry.lead + value
    return entry.lead + json.dumps(text, ensure_ascii=False) + "\n" * (len(entry.value) - 1)


def _folded(entry: _Entry) -> str:
    """Returns the lines as one text. A `#` starts a comment if a space follows, or it leads."""
    first, *rest = entry.value
    if first.startswith("#") and not entry.is_item:
        first = ""
    lines = [first, *(line for line in rest if not line.lstrip().startswith("#"))]
    kept = "\n".join(_COMMENT.split(line, maxsplit=1)[0].strip() for line in lines)
    return re.sub("\n+", lambda ends: ends[0][1:] or " ", kept.strip())


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name, line = str(key.value)[:100], key.start_mark.line + 1
            if name in lines:
                raise BadLine(line, phrase("runtime.text.set_twice", key=name, first=lines[name]))
            lines[name] = line
        return {
            str(key.value): self.construct_object(value, deep)
            for key, value in node.value
            if not _is_plain(value, _NOTHING)
        }

    def construct_sequence(self, node: yaml.SequenceNode, deep: bool = False) -> list[Any]:
        items = [item for item in node.value if not _is_plain(item, ("",))]
        return [self._item(item, deep) for item in items]

    def _item(self, node: yaml.Node, deep: bool) -> Any:
        """Reads one item of a list, where `[捂脸]` is an emoticon and no list."""
        if isinstance(node, yaml.SequenceNode) and node.flow_style:
            return str(node.start_mark.buffer)[node.start_mark.index : node.end_mark.index]
        return self.construct_object(node, deep)


def _is_plain(node: yaml.Node, texts: Collection[str]) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.style is None and node.value in texts
