"""Tells an export's format by its content."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from yanshi_contracts.common.words import phrase
from yanshi_history.exports.records import Export, NotText, Record, UnknownFormat, Unreadable
from yanshi_history.exports.source import SUFFIXES, Source, lines_of
from yanshi_history.exports.times import Times
from yanshi_history.formats import csv_rows, telegram, whatsapp
from yanshi_history.formats.wechat import copied_text, csv_exports, json_exports

_START_CHARS = 2**16
_JSON_LINES = re.compile(r'^[ \t]*\{(?:.*, ?)? ?"_type" ?: ?"(?:header|member|message)"', re.M)
_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[{\]]|$))')


def files_in(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    """Yields each file, and whether it was found in a folder, where not all need be exports."""
    for path in paths:
        if not path.is_dir():
            yield path, False
            continue
        found = [
            file
            for file in path.rglob("*")
            if file.suffix.lower() in (*SUFFIXES, ".zip")
            and file.is_file()
            and not file.name.startswith(".")
            and file.name != csv_exports.NAMES_FILE
        ]
        if not found:
            raise Unreadable("history.formats.empty_folder", path=path)
        yield from ((file, True) for file in sorted(found, key=in_counting_order))


def read(source: Source, export: Export, times: Times) -> Iterator[Record]:
    with source.text() as stream:
        start = stream.read(_START_CHARS)
    if not start.strip():
        raise UnknownFormat("history.formats.empty")
    if "\0" in start[:4]:
        raise NotText("runtime.text.not_text", file=phrase("history.exports.the_file"))
    if header := csv_rows.find_header(io.StringIO(start), csv_exports.is_header):
        yield from csv_exports.read(source, header, export, times)
    elif _JSON_LINES.search(start) and (start.lstrip()[0] != "[" or not _JSON.match(start)):
        yield from json_exports.read_lines(source, export, times)
    elif _JSON.match(start) and telegram.MARK.search(start):
        yield from telegram.read(source, export, times)
    elif _JSON.match(start):
        yield from json_exports.read_document(source, export, times)
    elif _is_whatsapp(start):
        yield from whatsapp.read(source, export, times)
    else:
        with source.text() as stream:
            yield from copied_text.read(lines_of(stream), export, times)


def _is_whatsapp(start: str) -> bool:
    """Either format's messages can quote the other's, so the first head decides."""
    for line in start.split("\n")[: csv_rows.MAX_TITLE_LINES]:
        if copied_text.is_head(line):
            return False
        if whatsapp.is_start(line):
            return True
    return False


def in_counting_order(path: Path) -> list[str]:
    """Returns a key by which part 5000 sorts before part 10000."""
    return [part.zfill(20) for part in re.split(r"(\d+)", str(path))]
