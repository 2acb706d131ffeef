"""The long connection's frames: Protocol Buffers, of which it uses only numbers and strings."""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus

from yanshi_channels.lark.contents import Json

SEQUENCE, LOG, SERVICE, METHOD, _HEADER, PAYLOAD = 1, 2, 3, 4, 5, 8
"""The fields' numbers. The first four are required, even when they are 0."""
CONTROL, DATA = 0, 1
"""The values of `METHOD`."""

_NUMBER, _BYTES = 0, 2
_MAX_PARTS = 64
_MAX_UNFINISHED = 16


@dataclass(frozen=True)
class Frame:
    fields: dict[int, int | bytes]
    """All but the headers, by number."""
    headers: dict[str, str]

    @property
    def payload(self) -> bytes:
        payload = self.fields.get(PAYLOAD)
        return payload if isinstance(payload, bytes) else b""

    @classmethod
    def decode(cls, data: bytes) -> "Frame":
        """Raises `ValueError` or `LookupError` for bytes that are no frame."""
        frame = cls({}, {})
        for number, value in _fields_in(data):
            if number != _HEADER:
                frame.fields[number] = value
            elif isinstance(value, bytes):
                key, text = (each for _, each in sorted(dict(_fields_in(value)).items()))
                frame.headers[_as_text(key)] = _as_text(text)
        return frame

    def encode(self) -> bytes:
        headers = [
            (_HEADER, _field(1, key.encode()) + _field(2, text.encode()))
            for key, text in self.headers.items()
        ]
        in_order = sorted([*self.fields.items(), *headers], key=lambda each: each[0])
        return b"".join(_field(number, value) for number, value in in_order)


def ping(service: int) -> Frame:
    return Frame({SEQUENCE: 0, LOG: 0, SERVICE: service, METHOD: CONTROL}, {"type": "ping"})


def acknowledgement(last: Frame, took_ms: int, answer: Json | None = None) -> Frame:
    """Returns the frame that accepts an event. `answer` is for a press, and may hold a new card."""
    body: Json = {"code": HTTPStatus.OK}
    if answer is not None:
        body["data"] = base64.b64encode(json.dumps(answer, ensure_ascii=False).encode()).decode()
    headers = last.headers | {"biz_rt": str(took_ms)}
    return Frame(last.fields | {PAYLOAD: json.dumps(body).encode()}, headers)


def refusal(last: Frame) -> Frame:
    """Returns the frame that has Lark deliver an event again later."""
    body = json.dumps({"code": HTTPStatus.INTERNAL_SERVER_ERROR})
    return Frame(last.fields | {PAYLOAD: body.encode()}, last.headers)


@dataclass
class PartJoiner:
    """Joins the parts of events. One that is given up is not acknowledged, and so comes again."""

    _unfinished: dict[str, dict[int, bytes]] = field(default_factory=dict)

    def add(self, frame: Frame) -> bytes | None:
        """Returns the event's payload, if this frame completes it."""
        id, count = frame.headers["message_id"], int(frame.headers["sum"])
        position = int(frame.headers["seq"])
        if not 0 <= position < count <= _MAX_PARTS:
            raise ValueError("A frame has no place among its parts.")
        parts = self._unfinished.pop(id, {}) | {position: frame.payload}
        if len(parts) == count:
            return b"".join(parts[each] for each in range(count))
        self._unfinished[id] = parts
        if len(self._unfinished) > _MAX_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]
        return None


def _fields_in(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    position = 0
    while position < len(data):
        tag, position = _read_varint(data, position)
        number, wire_type = divmod(tag, 8)
        value, position = _read_varint(data, position)
        if wire_type == _NUMBER:
            yield number, value
        elif wire_type == _BYTES and position + value <= len(data):
            yield number, data[position : position + value]
            position += value
        else:
            raise ValueError("A frame has a field that cannot be read.")


def _read_varint(data: bytes, start: int) -> tuple[int, int]:
    """Returns the number at `start`, and where it ends."""
    value = 0
    for index, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if not byte & 0x80:
            return value, start + index + 1
    raise ValueError("A frame has a number with no end.")


def _field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number * 8 + _NUMBER) + _varint(value)
    return _varint(number * 8 + _BYTES) + _varint(len(value)) + value


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value >> 7:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def _as_text(value: int | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
