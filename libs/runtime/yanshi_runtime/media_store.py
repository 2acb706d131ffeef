"""Media by the SHA-256 of its bytes, in the data folder or in S3. No name ever becomes a path."""

import asyncio
import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, Protocol

from yanshi_contracts.media import MEDIA_HASH
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.settings.media import Media
from yanshi_runtime.settings.root import Settings

_SIGNATURES = {
    b"\xff\xd8\xff": "image/jpeg",
    b"\x89PNG": "image/png",
    b"GIF8": "image/gif",
    b"WEBP": "image/webp",
}


class MediaStore(Protocol):
    """Each call raises `Outage` when the disk or the server fails."""

    async def put(self, media: str, data: bytes) -> None: ...

    async def get(self, media: str) -> bytes | None: ...

    async def delete(self, media: str) -> None: ...

    async def names(self) -> set[str]: ...


def open_media_store(settings: Settings) -> MediaStore:
    return _S3(settings.media) if settings.media.s3_url else _Folder(settings.data_dir / "media")


def media_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def image_type(data: bytes) -> str | None:
    """Of the kinds that no browser runs scripts in."""
    starts = (data[:4], data[8:12])
    return next((t for s, t in _SIGNATURES.items() if any(h.startswith(s) for h in starts)), None)


def _key(media: str) -> str:
    if not re.fullmatch(MEDIA_HASH, media):
        raise BadInput("Media is named by its SHA-256, in lower-case hexadecimal.")
    return f"{media[:2]}/{media}"


def media_among(keys: Iterable[str]) -> set[str]:
    """Whatever else lies in the folder or the bucket is not ours."""
    named = ((key, key.rpartition("/")[2]) for key in keys)
    return {name for key, name in named if re.fullmatch(MEDIA_HASH, name) and key == _key(name)}


@contextmanager
def _outages(kind: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except (OSError, kind) as error:
        raise Outage(f"The media store cannot be used: {type(error).__name__}.") from None


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    async def put(self, media: str, data: bytes) -> None:
        with _outages():
            await asyncio.to_thread(_write_whole, self._root / _key(media), data)

    async def get(self, media: str) -> bytes | None:
        with _outages():
            try:
                return await asyncio.to_thread((self._root / _key(media)).read_bytes)
            except FileNotFoundError:
                return None

    async def delete(self, media: str) -> None:
        with _outages():
            await asyncio.to_thread(_remove, self._root / _key(media))

    async def names(self) -> set[str]:
        keys = (path.relative_to(self._root).as_posix() for path in self._root.glob("*/*"))
        with _outages():
            return await asyncio.to_thread(media_among, keys)


def _write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.")
    try:
        with open(handle, "wb") as file:  # noqa: PTH123
            file.write(data)
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _remove(path: Path) -> None:
    # With any draft that a killed process left.
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink(missing_ok=True)


class _S3:
    def __init__(self, media: Media) -> None:
        from obstore.exceptions import BaseError
        from obstore.store import S3Store

        assert media.s3_url and media.s3_access_key and media.s3_secret_key
        config: Any = {
            "region": media.s3_region,
            "access_key_id": media.s3_access_key.get_secret_value(),
            "secret_access_key": media.s3_secret_key.get_secret_value(),
        }
        if media.s3_endpoint:
            config["endpoint"] = media.s3_endpoint
        self._failure = BaseError
        self._store = S3Store.from_url(
            media.s3_url,
            config=config,
            client_options={"allow_http": True},
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=20)},
        )

    async def put(self, media: str, data: bytes) -> None:
        with _outages(self._failure):
            await self._store.put_async(_key(media), data)

    async def get(self, media: str) -> bytes | None:
        with _outages(self._failure):
            try:
                return bytes(await (await self._store.get_async(_key(media))).bytes_async())
            except FileNotFoundError:
                return None

    async def delete(self, media: str) -> None:
        with _outages(self._failure):
            await self._store.delete_async(_key(media))

    async def names(self) -> set[str]:
        found: set[str] = set()
        with _outages(self._failure):
            async for page in self._store.list():
                found |= media_among(each["path"] for each in page)
        return found
