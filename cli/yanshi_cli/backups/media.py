"""Copies media between a backup and the store, whether that is a folder or a bucket."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from zipfile import ZIP_STORED, ZipFile

from yanshi_runtime.media.store import MediaStore, media_among

_FOLDER = "media/"
_AT_ONCE = 4


async def pack(store: MediaStore, archive: ZipFile) -> None:
    async def copy(media: str) -> None:
        # An erasure may take it away meanwhile.
        if (data := await store.get(media)) is not None:
            archive.writestr(_member(media), data, ZIP_STORED)

    await _for_each(await store.names(), copy)


async def unpack_missing(archive: ZipFile, store: MediaStore) -> None:
    async def copy(media: str) -> None:
        await store.put(media, archive.read(_member(media)))

    await _for_each(_packed(archive) - await store.names(), copy)


async def remove_others(archive: ZipFile, store: MediaStore) -> None:
    """Deletes media that the backup lacks, since no erasure would find it afterwards."""
    await _for_each(await not_packed(archive, store), store.delete)


async def not_packed(archive: ZipFile, store: MediaStore) -> set[str]:
    """Return the media in the store that the backup lacks."""
    return await store.names() - _packed(archive)


def _member(media: str) -> str:
    return f"{_FOLDER}{media[:2]}/{media}"


def _packed(archive: ZipFile) -> set[str]:
    members = (name for name in archive.namelist() if name.startswith(_FOLDER))
    return media_among(name.removeprefix(_FOLDER) for name in members)


async def _for_each(names: Iterable[str], step: Callable[[str], Awaitable[None]]) -> None:
    left = iter(names)

    async def work() -> None:
        for media in left:
            await step(media)

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
