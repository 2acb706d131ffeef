"""What a recorded API call did, in words."""

from dataclasses import dataclass

from starlette.routing import compile_path

from yanshi_contracts.common.audit import Change

_A = "/accounts/{account}"
KNOWN_CALLS = {
    "pause": ("PUT", "/pause"),
    "persona": ("PUT", "/personas/{name}"),
    "delete_persona": ("DELETE", "/personas/{name}"),
    "review": ("PUT", _A + "/chats/{who}/reviews/{name}"),
    "rename_persona": ("POST", "/personas/{name}/rename"),
    "rollback": ("POST", "/personas/{name}/rollback"),
    "sign_in": ("POST", "/sign-ins/{serial}"),
    "sign_out": ("PUT", "/sign-outs/{serial}"),
    "retry": ("POST", "/set-aside/{name}/retry"),
    "discard": ("DELETE", "/set-aside/{name}"),
    "reindex": ("POST", "/reindex"),
    "chat": ("PUT", _A + "/chats/{who}"),
    "chats": ("PUT", _A + "/settings"),
    "resume_chat": ("DELETE", _A + "/chats/{who}/pause"),
    "introduction": ("POST", _A + "/chats/{who}/introduction"),
    "schedule": ("POST", _A + "/chats/{who}/schedules"),
    "unschedule": ("DELETE", _A + "/chats/{who}/schedules/{id}"),
    "draft": ("POST", _A + "/drafts/{name}"),
    "item": ("POST", _A + "/inbox/{name}"),
    "rate": ("POST", _A + "/lessons"),
    "delete_lesson": ("DELETE", _A + "/lessons/{id}"),
    "study_style": ("POST", _A + "/chats/{who}/style-study"),
    "delete_style_note": ("DELETE", _A + "/style-notes/{id}"),
    "pairing": ("POST", _A + "/pairing"),
    "reload": ("POST", "/settings/reload"),
    "action": ("POST", _A + "/actions/{name}"),
    "correct": ("PATCH", _A + "/memories/{id}"),
    "forget": ("DELETE", _A + "/memories/{id}"),
    "learn": ("POST", _A + "/learning"),
    "study": ("PUT", _A + "/chats/{who}/study"),
    "note": ("PUT", _A + "/notes/{name}"),
    "delete_note": ("DELETE", _A + "/notes/{name}"),
    "about": ("PUT", _A + "/about/{name}"),
    "delete_about": ("DELETE", _A + "/about/{name}"),
    "relations": ("PUT", _A + "/relations"),
    "pin": ("PUT", _A + "/relationships/{persona}/{who}"),
    "erase": ("DELETE", _A + "/people/{who}"),
    "history": ("POST", _A + "/messages"),
    "import": ("POST", _A + "/imports"),
    "attachment": ("POST", _A + "/uploads/attachment"),
    "upload": ("POST", _A + "/uploads/{id:path}"),
    "distil": ("POST", _A + "/distil/character"),
    "blind_test": ("POST", _A + "/blind-test"),
    "link": ("PUT", _A + "/chats/{who}/names/{id}"),
    "redecode": ("POST", _A + "/redecode"),
    "undo_import": ("DELETE", _A + "/chats/{who}/imports"),
    "start_import": ("POST", _A + "/imports/start"),
    "move_import": ("PUT", _A + "/imports/{id}"),
    "undo_one_import": ("DELETE", _A + "/imports/{id}"),
    "unlink": ("DELETE", _A + "/chats/{who}/names/{id}"),
    "login": ("POST", _A + "/login"),
    "callback": ("POST", _A + "/callback"),
    "resume": ("POST", _A + "/resume"),
}
_PATTERNS = {key: (method, compile_path(path)[0]) for key, (method, path) in KNOWN_CALLS.items()}


@dataclass(frozen=True)
class DescribedChange:
    change: Change
    key: str | None = None
    """None for a call that has no words of its own."""
    account: str = ""
    who: str = ""
    """The id of a chat or a person."""
    name: str = ""

    @property
    def chats(self) -> list[str]:
        """The chats that a bulk change touched."""
        listed = self.change.fields.get("chat_ids")
        return listed if isinstance(listed, list) else []

    @property
    def settings(self) -> dict[str, object]:
        """The chat settings that it gave, by name."""
        if self.key not in ("chat", "chats"):
            return {}
        fields = self.change.fields.items()
        return {
            name.removeprefix("change."): value
            for name, value in fields
            if name not in ("chats", "chat_ids")
        }


def described(change: Change) -> DescribedChange:
    for key, (method, pattern) in _PATTERNS.items():
        if method == change.method and (found := pattern.match(change.path)):
            named = (found.groupdict().get(part, "") for part in ("account", "who", "name"))
            if key == "pause" and change.fields.get("paused") is False:
                return DescribedChange(change, "unpause")
            return DescribedChange(change, key, *named)
    return DescribedChange(change)
