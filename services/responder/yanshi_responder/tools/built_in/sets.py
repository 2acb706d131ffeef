"""The built-in tools, by the names that a chat's `tools` can hold."""

from yanshi_responder.tools.base import Tool
from yanshi_responder.tools.built_in.chats import chat_tools
from yanshi_responder.tools.built_in.history import recall_tool, search_history_tool
from yanshi_responder.tools.built_in.notebook import Notebook
from yanshi_responder.tools.built_in.reminders import Reminders
from yanshi_responder.tools.built_in.web import web_tools
from yanshi_runtime.database.base import Database
from yanshi_runtime.messaging.bus import Bus
from yanshi_runtime.settings.root import Settings


def built_in_sets(settings: Settings, database: Database, bus: Bus) -> dict[str, tuple[Tool, ...]]:
    notebook = Notebook(database)
    return {
        "history": (search_history_tool(bus),),
        "recall": (recall_tool(bus),),
        "reminders": Reminders(settings, bus).tools(),
        "notes": notebook.note_tools(),
        "events": notebook.event_tools(),
        "chats": chat_tools(bus, settings.tools.max_result_chars),
        "web": web_tools(settings.tools),
    }
