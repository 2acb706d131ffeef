"""Uploaded exports, end to end in a temporary file with no name, which even a kill cannot leave."""

import io
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pydantic import TypeAdapter, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from yanshi_contracts.common.faults import faults_phrase
from yanshi_contracts.ingest.long_tasks import MAX_UPLOAD_FILES, FileChoices
from yanshi_history.exports.source import Source
from yanshi_history.formats.detection import in_counting_order
from yanshi_history.formats.wechat.csv_exports import NAMES_FILE
from yanshi_history.tasks.input_files import InputFile
from yanshi_runtime.errors import SetupError
from yanshi_runtime.text.incoming import clean

_CHUNK_BYTES = 2**20
_MAX_HEADER_BYTES = 4096
_MAX_CHOICES_BYTES = 4 * 2**20
_CHOICES = b"choices"


@contextmanager
def uploaded(body: IO[bytes], content_type: str) -> Iterator[list[InputFile]]:
    """Gives the uploaded files, each with its choices. Several are taken as a folder is."""
    try:
        store = tempfile.TemporaryFile()  # noqa: SIM115
    except OSError:
        raise SetupError("history.tasks.no_temporary_folder") from None
    with store:
        parts = _Parts(store).take(body, content_type)
        # A named part with nothing in it stays, to be called empty.
        exports = [part for part in parts if part.path.name not in ("", NAMES_FILE)]
        if not exports:
            raise SetupError("history.tasks.nothing_sent")
        exports.sort(key=lambda part: in_counting_order(part.path))
        choices, is_one_of_many = _choices_in(parts), len(exports) > 1
        yield [
            InputFile(label, part, is_one_of_many, choices.get(label, FileChoices()))
            for label, part in zip(_labels(exports), exports, strict=True)
        ]


def _labels(parts: "Sequence[_Part]") -> Iterator[str]:
    """Yields each file's name, numbered if it repeats, so that a choice fits just one file."""
    seen = Counter[str]()
    for part in parts:
        name = part.path.as_posix()
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def _choices_in(parts: "Sequence[_Part]") -> dict[str, FileChoices]:
    part = next((each for each in parts if each.field == _CHOICES), None)
    if part is None:
        return {}
    try:
        with part.open() as text:
            return TypeAdapter(dict[str, FileChoices]).validate_json(text.read(_MAX_CHOICES_BYTES))
    except ValidationError as error:
        raise SetupError(
            "history.tasks.bad_choices", faults=faults_phrase(error.errors())
        ) from None


class _Part(Source):
    def __init__(self, field: bytes, name: str, store: IO[bytes], others: "list[_Part]") -> None:
        super().__init__(Path(name))
        self.field = field
        self.start = self.end = store.tell()
        self._store = store
        self._others = others

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Slice(self._store, self.start, self.end), 2**16)

    def open_beside(self, name: str) -> IO[bytes]:
        for other in self._others:
            if other.path == self.path.parent / name:
                return other.open()
        raise FileNotFoundError(name)


class _Parts:
    def __init__(self, store: IO[bytes]) -> None:
        self._store = store
        self._parts: list[_Part] = []
        self._header = self._value = b""
        self._disposition: dict[bytes, bytes] = {}
        self._is_whole = False

    def take(self, body: IO[bytes], content_type: str) -> list[_Part]:
        callbacks: Any = {name: getattr(self, name) for name in dir(self) if name[:3] == "on_"}
        try:
            parser = MultipartParser(parse_options_header(content_type)[1][b"boundary"], callbacks)
            while chunk := body.read(_CHUNK_BYTES):
                parser.write(chunk)
            self._store.flush()
        except (KeyError, FormParserError):
            raise SetupError("history.tasks.bad_upload") from None
        except OSError as error:
            raise SetupError("history.exports.no_temporary_copy", error=error.strerror) from None
        if not self._is_whole:
            raise SetupError("history.tasks.upload_cut_off")
        return self._parts

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header = (self._header + data[start:end])[:_MAX_HEADER_BYTES]

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value = (self._value + data[start:end])[:_MAX_HEADER_BYTES]

    def on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = parse_options_header(self._value)[1]
        self._header = self._value = b""

    def on_headers_finished(self) -> None:
        if len(self._parts) > MAX_UPLOAD_FILES:
            raise SetupError("history.tasks.many_files", most=MAX_UPLOAD_FILES)
        field = self._disposition.get(b"name", b"")
        name = b"" if field == _CHOICES else self._disposition.get(b"filename", b"")
        self._parts.append(
            _Part(field, clean(name.decode(errors="replace")), self._store, self._parts)
        )
        self._disposition = {}

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self._parts[-1].end += self._store.write(data[start:end])

    def on_end(self) -> None:
        self._is_whole = True


class _Slice(io.RawIOBase):
    def __init__(self, store: IO[bytes], start: int, end: int) -> None:
        self._store = store
        self._start = start
        self._size = end - start
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (at := offset + (0, self._at, self._size)[whence]) < 0:
            raise OSError(22, "Invalid argument")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        self._store.seek(self._start + self._at)
        data = self._store.read(max(0, min(len(buffer), self._size - self._at)))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
