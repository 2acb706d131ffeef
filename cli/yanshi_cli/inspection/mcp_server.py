"""An MCP server on stdio, with a tool for each way to read across chats."""

import json
import os
import sys
from typing import NamedTuple

from yanshi_contracts.common.words import say
from yanshi_contracts.judge.owner.reading import ChatName, PastDay, Reading, SearchText, View
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import TokenClient, console_url
from yanshi_runtime.http.auth import READING, read_token
from yanshi_runtime.settings.root import Settings


class Access(NamedTuple):
    url: str
    read_token: str


def access_from(settings: Settings) -> Access:
    return Access(console_url(settings), read_token(settings.required_admin_token()))


def access_from_environment(url: str, variable: str) -> Access:
    if not (token := os.environ.get(variable, "").strip()):
        raise SetupError("cli.inspection.mcp.no_token", variable=variable)
    return Access(url.rstrip("/"), token)


def client_settings(access: Access, variable: str) -> str:
    """Returns the JSON that most MCP clients take for a server."""
    server = {
        "command": sys.executable,
        "args": ["-m", "yanshi_cli", "mcp", "--url", access.url],
        "env": {variable: access.read_token},
    }
    return json.dumps({"mcpServers": {"yanshi": server}}, indent=2)


def serve(access: Access) -> None:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp_types import ToolAnnotations

    api = TokenClient(access.url, access.read_token)

    def read(view: View, **query: object) -> str:
        given = {name: str(value) for name, value in query.items() if value is not None}
        try:
            answer = api.call("GET", f"{READING}{view}", language="en", **given)
        except SetupError as error:
            raise ToolError(str(error)) from None
        return Reading.model_validate(answer).text

    def inbox() -> str:
        return read(View.INBOX)

    def digest(day: PastDay | None = None) -> str:
        return read(View.DIGEST, day=day)

    def read_chat(chat: ChatName, day: PastDay | None = None) -> str:
        return read(View.CHAT, chat=chat, day=day)

    def search_chats(words: SearchText, chat: ChatName | None = None) -> str:
        return read(View.SEARCH, words=words, chat=chat)

    instructions = say("en", "cli.inspection.mcp.instructions")
    server = MCPServer("yanshi", instructions=instructions, log_level="WARNING")
    for tool in (inbox, digest, read_chat, search_chats):
        server.add_tool(
            tool,
            description=View(tool.__name__).about.say("en"),
            annotations=ToolAnnotations(read_only_hint=True),
            structured_output=False,
        )
    server.run()
