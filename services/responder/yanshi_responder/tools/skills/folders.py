"""A skill is a folder with `SKILL.md`. Only its name and description are shown until it is used."""

import re
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Annotated

from pydantic import Field

from yanshi_contracts.common.words import phrase, verbatim
from yanshi_responder.tools.base import Arguments, Call, Result, Tool, ToolRefused
from yanshi_responder.tools.skills.jail import ScriptJail
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import Log
from yanshi_runtime.text.files import decoded
from yanshi_runtime.text.incoming import clean, cut
from yanshi_runtime.text.yaml_fields import BadLine, read_fields

log = Log("yanshi.responder")
_FENCE = re.compile(r"^[ \t]*+-{3,}+[ \t]*+$", re.MULTILINE)
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}")
_MAX_FILE_BYTES = 2**20


class File(Arguments):
    path: str = Field(min_length=1, max_length=300, pattern=r"^[^\x00]+$")


class Run(File):
    args: list[Annotated[str, Field(max_length=4000)]] = Field(default=[], max_length=20)


def find_skills(folder: Path, settings: Settings) -> dict[str, Tool]:
    if not folder.is_dir():
        raise SetupError("responder.tools.skills.not_a_folder", folder=folder)
    jail = ScriptJail(settings)
    skills = {}
    for name, file in settings.tools.skill_files().items():
        try:
            skills[name] = _Skill(file, jail).opener
        except (OSError, UnicodeError, BadLine) as error:
            log.warning("tools.skill_skipped", file=str(file), cause=str(error))
    return skills


def _description_and_body(text: str) -> tuple[str, str]:
    parts = _FENCE.split(text, maxsplit=2)
    if len(parts) < 3 or parts[0].strip():
        raise BadLine(1, phrase("responder.tools.skills.no_front_matter"))
    blank_lines, head, body = parts
    description = read_fields(blank_lines + head).values.get("description")
    if not isinstance(description, str) or not description.strip():
        raise BadLine(blank_lines.count("\n") + 2, phrase("responder.tools.skills.no_description"))
    return cut(description.strip(), 1024), body.lstrip("\n")


class _Skill:
    def __init__(self, file: Path, jail: ScriptJail) -> None:
        self._folder, self._jail = file.parent.resolve(), jail
        about, self._body = _description_and_body(clean(decoded(file.read_bytes())))
        self.name = clean(file.parent.name)
        if not _NAME.fullmatch(self.name):
            # Providers allow no other characters in a tool's name.
            about = f"{self.name}: {about}"
            self.name = blake2b(self.name.encode(), digest_size=4).hexdigest()
        self.opener = Tool(
            f"skill_{self.name}", verbatim(about), Arguments, self._open, is_trusted=True
        )

    async def _open(self, call: Call) -> Result:
        tool = partial(Tool, opened_by=self.opener.name)
        about = phrase("responder.tools.skills.read")
        read = tool(f"{self.name}__read", about, File, self._read, is_trusted=True)
        if not await self._jail.works(self._folder):
            warning = call.say("responder.tools.skills.no_jail")
            return Result(f"{warning}\n{self._body}", opens=(read,))
        about = phrase("responder.tools.skills.run")
        return Result(self._body, opens=(read, tool(f"{self.name}__run", about, Run, self._run)))

    def _file(self, call: Call) -> Path:
        try:
            file: Path = (self._folder / call.arguments.path).resolve()
            if file.is_relative_to(self._folder) and file.is_file():
                return file
        except (OSError, RuntimeError):
            pass
        raise ToolRefused("responder.tools.skills.no_such_file")

    async def _read(self, call: Call) -> Result:
        file = self._file(call)
        if file.stat().st_size > _MAX_FILE_BYTES:
            raise ToolRefused("responder.tools.skills.file_too_large")
        try:
            return Result(clean(decoded(file.read_bytes())))
        except UnicodeError:
            raise ToolRefused("responder.tools.skills.not_text") from None

    async def _run(self, call: Call) -> Result:
        script = self._file(call).relative_to(self._folder).as_posix()
        return Result(await self._jail.run(self._folder, script, call.arguments.args))
