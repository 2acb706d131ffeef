"""A skill is a folder with `SKILL.md`. Only its name and description are shown until it is used."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from yanshi_responder.tools.base import Arguments, Call, Refused, Result, Tool
from yanshi_responder.tools.sandbox import Sandbox
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text import clean, cut

_FRONT_MATTER = re.compile(r"---[^\S\n]*\n(.*?)\n---[^\S\n]*(?:\n(.*))?", re.DOTALL)
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}")
_MAX_FILE_BYTES = 100_000


class File(Arguments):
    path: str = Field(min_length=1, max_length=300, pattern=r"^[^\x00]+$")


class Run(File):
    args: list[Annotated[str, Field(max_length=4000)]] = Field(default=[], max_length=20)


def find_skills(folder: Path, settings: Settings) -> dict[str, Tool]:
    if not folder.is_dir():
        raise SetupError(f"tools.skills_dir is {folder}, which is not a folder.")
    sandbox = Sandbox(settings)
    skills = [_Skill(file, sandbox) for file in sorted(folder.glob("*/SKILL.md"))]
    return {skill.name: skill.opener for skill in skills}


class _Skill:
    def __init__(self, file: Path, sandbox: Sandbox) -> None:
        import yaml

        self._folder, self._sandbox = file.parent.resolve(), sandbox
        try:
            parts = _FRONT_MATTER.fullmatch(file.read_text(encoding="utf-8-sig"))
            head = yaml.safe_load(parts[1]) if parts else {}
            self.name = file.parent.name
            about = cut(head["description"].strip(), 1024)
        except (OSError, ValueError, yaml.YAMLError, KeyError, AttributeError):
            raise SetupError(
                f"{file} must be UTF-8, and start with YAML that has a description."
            ) from None
        if not (parts and _NAME.fullmatch(self.name)):
            raise SetupError(
                f"The name of {file.parent} must be up to 50 letters, digits, - and _."
            )
        self._body = parts[2] or ""
        self.opener = Tool(
            f"skill_{self.name}", (about, about), Arguments, self._open, is_trusted=True
        )

    async def _open(self, _: Call) -> Result:
        tool = partial(Tool, opened_by=self.opener.name)
        about = ("读这个技能里的一个文件。", "Read one of this skill's files.")
        read = tool(f"{self.name}__read", about, File, self._read, is_trusted=True)
        if not await self._sandbox.works(self._folder):
            return Result(
                f"(There is no sandbox here, so scripts cannot run.)\n{self._body}", opens=(read,)
            )
        about = ("运行这个技能里的一个脚本。", "Run one of this skill's scripts.")
        return Result(self._body, opens=(read, tool(f"{self.name}__run", about, Run, self._run)))

    def _file(self, call: Call) -> Path:
        try:
            file: Path = (self._folder / call.arguments.path).resolve()
            if file.is_relative_to(self._folder) and file.is_file():
                return file
        except (OSError, RuntimeError):
            pass
        raise Refused("the skill has no such file")

    async def _read(self, call: Call) -> Result:
        with self._file(call).open("rb") as file:
            return Result(clean(file.read(_MAX_FILE_BYTES).decode(errors="replace")))

    async def _run(self, call: Call) -> Result:
        script = self._file(call).relative_to(self._folder).as_posix()
        return Result(await self._sandbox.run(self._folder, script, call.arguments.args))
