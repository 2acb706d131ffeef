"""`[tools]`: what the twin can use, and how far."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr, model_validator

from yanshi_contracts.common.faults import Invalid
from yanshi_contracts.common.forms import Names
from yanshi_runtime.settings.section import HttpAddress, Section

ServerName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,23}$")]


class McpServer(Section):
    description: str = Field(min_length=1, max_length=500)
    """What it is good for. The model sees only this until it opens the server."""
    command: tuple[str, ...] = ()
    """The program and its arguments, for a server on stdio."""
    env: dict[str, SecretStr] = Field(default={})
    """Its own secrets. Of Yanshi's environment it gets only the likes of `PATH` and `HOME`."""
    url: HttpAddress | None = None
    """The address of a server on streamable HTTP."""
    headers: dict[str, SecretStr] = Field(default={})
    """Sent with each request to `url`."""
    read: Names[str] = ()
    """Its tools that change nothing. One that is in neither list is risky."""
    write: Names[str] = ()
    """Its tools that may change things without asking the owner."""

    @model_validator(mode="before")
    @classmethod
    def _has_no_command_line(cls, given: object) -> object:
        """Refuses a command in one text, where a space could also belong to a path."""
        command = given.get("command") if isinstance(given, dict) else None
        if isinstance(command, str) and len(command.split()) > 1:
            raise Invalid("runtime.settings.command_line")
        return given

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise Invalid("runtime.settings.command_or_url")
        return self


class Tools(Section):
    max_steps: int = Field(default=4, ge=1, le=12)
    """How many rounds of tool calls one reply may take."""
    timeout_s: float = Field(default=30, gt=0, le=120)
    """For one call."""
    max_result_chars: int = Field(default=4000, ge=200, le=20_000)
    """A longer result is cut, and marked so."""
    confirm_within_s: int = Field(default=3600, ge=1, le=7 * 86_400)
    """How long a risky call waits for the owner."""
    search_api: Literal["searxng", "brave"] = "searxng"
    """What answers at `search_url`."""
    search_url: HttpAddress | None = None
    """The whole address of the web search, such as `http://localhost:8080/search`."""
    search_key: SecretStr | None = None
    """The hosted search's key."""
    skills_dir: Path | None = None
    """A folder of skills. A relative path starts at the settings file."""
    script_memory_mib: int = Field(default=512, ge=32)
    """For each process of a skill's script."""
    mcp_idle_s: float = Field(default=300, gt=0)
    """An MCP server is stopped after this long without a call."""
    mcp: dict[ServerName, McpServer] = Field(default={})

    def skill_files(self) -> dict[str, Path]:
        """Returns each skill's `SKILL.md`, in any letter case, by the name of its folder."""
        found = self.skills_dir.glob("*/*") if self.skills_dir else ()
        return {file.parent.name: file for file in sorted(found) if file.name.lower() == "skill.md"}
