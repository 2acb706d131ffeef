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
from urllib.parse import urlsplit

from yanshi_contracts.outbox.media import MEDIA_HASH
from yanshi_runtime.errors import BadInput, Outage
from yanshi_runtime.http.proxies import proxy_for
from yanshi_runtime.settings.media import LARGEST_MIB, Media
from yanshi_runtime.settings.root import Settings

# Alibaba OSS, Tencent COS, Huawei OBS and Volcengine TOS.
_REFUSE_BUCKET_IN_PATH = (".aliyuncs.com", ".myqcloud.com", ".myhuaweicloud.com", ".volces.com")
_SIGNATURES = {
    b"\xff\xd8\xff": "image/jpeg",
    b"\x89PNG": "image/png",
    b"GIF8": "image/gif",
    b"WEBP": "image/webp",
}


class MediaStore(Protocol):
    """Keeps media by its hash. Each call raises `Outage` when the disk or the server fails."""

    async def put(self, media: str, data: bytes) -> None: ...

    async def get(self, media: str) -> bytes | None: ...

    async def delete(self, media: str) -> None: ...

    async def names(self) -> set[str]: ...


def open_media_store(settings: Settings) -> MediaStore:
    return _S3(settings.media) if settings.media.s3_url else _Folder(settings.data_dir / "media")


def media_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def image_type(data: bytes) -> str | None:
    """Returns the MIME type of an image, if it is of a kind in which no browser runs scripts."""
    starts = (data[:4], data[8:12])
    return next((t for s, t in _SIGNATURES.items() if any(h.startswith(s) for h in starts)), None)


def _key(media: str) -> str:
    if not re.fullmatch(MEDIA_HASH, media):
        raise BadInput("runtime.media.bad_name")
    return f"{media[:2]}/{media}"


def media_among(keys: Iterable[str]) -> set[str]:
    """Returns the hashes that these paths name. Other files in the store are not Yanshi's."""
    named = ((key, key.rpartition("/")[2]) for key in keys)
    return {name for key, name in named if re.fullmatch(MEDIA_HASH, name) and key == _key(name)}


@contextmanager
def _outages(kind: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except (OSError, kind) as error:
        raise Outage("runtime.media.store_unusable", kind=type(error).__name__) from None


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


def s3_address(media: Media) -> tuple[str, bool]:
    """Returns the server's address, and whether the bucket is part of its host name."""
    if media.s3_endpoint is None:
        return f"https://s3.{media.s3_region}.amazonaws.com", False
    url, bucket = urlsplit(media.s3_endpoint), urlsplit(media.s3_url or "").netloc
    host = url.hostname or ""
    if not host.endswith(_REFUSE_BUCKET_IN_PATH):
        return media.s3_endpoint, False
    # Their consoles show the address both with the bucket's name and without it.
    netloc = url.netloc if host.startswith(f"{bucket}.") else f"{bucket}.{url.netloc}"
    return f"{url.scheme}://{netloc}", True


def s3_proxy(address: str) -> str | None:
    """Returns the proxy for S3. obstore cannot speak SOCKS, so it then connects directly."""
    proxy = proxy_for(address)
    return proxy if proxy and proxy.startswith("http") else None


def _client_options(address: str) -> Any:
    """Returns obstore's options, always with a proxy, or it would read the variables itself."""
    if proxy := s3_proxy(address):
        return {"allow_http": True, "proxy_url": proxy}
    everything = "*,0.0.0.0/0,::/0"
    return {"allow_http": True, "proxy_url": "http://unused.invalid", "proxy_excludes": everything}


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
        address, has_bucket = s3_address(media)
        if media.s3_endpoint:
            config |= {"endpoint": address, "virtual_hosted_style_request": has_bucket}
        self._failure = BaseError
        self._store = S3Store.from_url(
            media.s3_url,
            config=config,
            client_options=_client_options(address),
            retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=20)},
        )

    async def put(self, media: str, data: bytes) -> None:
        with _outages(self._failure):
            await self._store.put_async(_key(media), data)

    async def get(self, media: str) -> bytes | None:
        with _outages(self._failure):
            try:
                found = await self._store.get_async(_key(media))
            except FileNotFoundError:
                return None
            if found.meta["size"] > LARGEST_MIB * 2**20:
                raise Outage("runtime.media.oversized_file")
            return bytes(await found.bytes_async())

    async def delete(self, media: str) -> None:
        with _outages(self._failure):
            await self._store.delete_async(_key(media))

    async def names(self) -> set[str]:
        found: set[str] = set()
        with _outages(self._failure):
            async for page in self._store.list():
                found |= media_among(each["path"] for each in page)
        return found
