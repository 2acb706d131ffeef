"""An export's text, from a file or from inside a ZIP."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, TextIO

from yanshi_contracts.common.words import phrase
from yanshi_history.exports.records import CutOff, NotText, UnknownFormat, Unreadable
from yanshi_runtime.text.files import encoding_of

MAX_ZIP_MEMBERS = 100_000
MAX_UNZIPPED_BYTES = 2**30
MAX_ZIP_RATIO = 200
MAX_RECORD_CHARS = 8 * 2**20
_SAMPLE_BYTES = 2**15
_CUT_IN_A_CHARACTER = ("unexpected end of data", "incomplete multibyte sequence", "truncated data")
SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".jsonl")


class Source:
    """An export that can be read more than once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.done: Callable[[], float] = lambda: 1
        """The share of it that has been read."""

    def open(self) -> IO[bytes]:
        return self.path.open("rb")

    def open_beside(self, name: str) -> IO[bytes]:
        return self.path.with_name(name).open("rb")

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        try:
            with self._bytes() as raw:
                stream = io.TextIOWrapper(raw, encoding=self._encoding)
                if stream.read(1) != "\ufeff":
                    stream.seek(0)
                yield stream
        except UnicodeDecodeError as error:
            raise self._undecodable(error) from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
            raise CutOff("history.exports.zip_damaged") from None
        except OSError as error:
            raise Unreadable("history.exports.cannot_open", error=error.strerror) from None

    @cached_property
    def _encoding(self) -> str:
        with self._bytes() as raw:
            # Where it is not text, reading it as UTF-8 finds the line at fault.
            return encoding_of(_sample(raw)) or "utf-8"

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            raw: IO[bytes] = stack.enter_context(self.open())
            is_zip, size = raw.read(4) in (b"PK\3\4", b"PK\5\6"), raw.seek(0, io.SEEK_END)
            raw.seek(0)
            if is_zip:
                archive = stack.enter_context(zipfile.ZipFile(raw))
                member = _transcript(archive.infolist())
                raw, size = stack.enter_context(archive.open(member)), member.file_size
            # A reader may look something up while it reads, and then goes on where it was.
            stack.callback(setattr, self, "done", self.done)
            self.done = lambda: raw.tell() / max(size, 1)
            yield raw

    def _undecodable(self, error: UnicodeDecodeError) -> Unreadable:
        with self._bytes() as raw:
            lines = lines_of(io.TextIOWrapper(raw, encoding=self._encoding, errors="replace"))
            line = next((number for number, text in enumerate(lines, 1) if "\ufffd" in text), 1)
        if error.reason in _CUT_IN_A_CHARACTER:
            return CutOff("history.exports.cut_at", line=line)
        return NotText("runtime.text.not_text", file=phrase("history.exports.line", line=line))


def _sample(raw: IO[bytes]) -> bytes:
    """Returns the first stretch that is more than ASCII, ending between two characters."""
    while (sample := raw.read(_SAMPLE_BYTES)) and sample.isascii():
        pass
    sample += raw.read(_SAMPLE_BYTES)
    for end in range(len(sample) // 2 * 2, 0, -2):
        # A digit can be the second of GBK's four bytes.
        if sample[end - 2 : end].isascii() and not sample[end - 1 : end].isdigit():
            return sample if sample[:end].isascii() else sample[:end]
    return sample


def lines_of(stream: TextIO) -> Iterator[str]:
    number = 0
    while line := stream.readline(MAX_RECORD_CHARS):
        number += 1
        if len(line) == MAX_RECORD_CHARS:
            raise too_long(number)
        yield line


def too_long(line: int) -> Unreadable:
    return Unreadable("history.exports.long_record", line=line, most=MAX_RECORD_CHARS)


def _transcript(members: list[zipfile.ZipInfo]) -> zipfile.ZipInfo:
    """Returns the shallowest text file, since names may be garbled. Attachments lie deeper."""
    if len(members) > MAX_ZIP_MEMBERS:
        raise Unreadable("history.exports.zip_members", most=MAX_ZIP_MEMBERS)
    by_depth: dict[int, list[zipfile.ZipInfo]] = {}
    for member in members:
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if path.name.lower() == "[content_types].xml":
            raise UnknownFormat("history.exports.office")
        if path.suffix.lower() in SUFFIXES and "__MACOSX" not in path.parts:
            by_depth.setdefault(len(path.parts), []).append(member)
    if not by_depth:
        raise UnknownFormat("history.exports.zip_empty")
    member, *others = by_depth[min(by_depth)]
    if others:
        raise Unreadable("history.exports.zip_several")
    if member.flag_bits & 1:
        raise Unreadable("history.exports.zip_password")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("history.exports.zip_method")
    if member.file_size > min(MAX_UNZIPPED_BYTES, max(2**24, MAX_ZIP_RATIO * member.compress_size)):
        raise Unreadable("history.exports.zip_too_large", ratio=MAX_ZIP_RATIO)
    return member
