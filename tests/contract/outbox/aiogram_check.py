"""Run by aiogram's own Python: checks the exchanges on standard input, then uses the fake."""

import asyncio
import json
import sys

from aiogram import Bot, methods
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.exceptions import TelegramRetryAfter
from aiogram.types import BufferedInputFile, Update
from pydantic import BaseModel, TypeAdapter


def unknown_keys(value):
    if isinstance(value, BaseModel):
        fields = (getattr(value, name) for name in type(value).model_fields)
        return [*(value.model_extra or ()), *unknown_keys(list(fields))]
    return [key for each in value for key in unknown_keys(each)] if isinstance(value, list) else []


def check(given):
    read = [Update.model_validate(each) for each in given["updates"]]
    for name, body, result in given["exchanges"]:
        method = getattr(methods, name[0].upper() + name[1:])
        files = {key: BufferedInputFile(b"", "file") for key in body if body[key] == "<file>"}
        read.append(method.model_validate(body | files))
        read.append(TypeAdapter(method.__returning__).validate_python(result))
    assert unknown_keys(read) == [], unknown_keys(read)


async def use(given):
    session = AiohttpSession(api=TelegramAPIServer.from_base(given["url"]))
    async with Bot(given["token"], session) as bot:
        [update] = await bot.get_updates(timeout=1)
        try:
            await update.message.reply("太快")
        except TelegramRetryAfter as error:
            await update.message.reply(f"等了 {error.retry_after} 秒")


if __name__ == "__main__":
    given = json.load(sys.stdin)
    check(given)
    asyncio.run(use(given))
