"""Names the chat of the account's own recall in private, which NapCat leaves out."""

from typing import Any

_MAX_REMEMBERED = 2000
"""QQ allows a recall for only two minutes."""


class OwnPrivateLines:
    """Remembers to whom the account's latest private messages went."""

    def __init__(self) -> None:
        self._recipients: dict[str, object] = {}

    def note(self, message_id: object, recipient: object) -> None:
        self._recipients[str(message_id)] = recipient
        if len(self._recipients) > _MAX_REMEMBERED:
            del self._recipients[next(iter(self._recipients))]

    def missing_from(self, event: dict[str, Any]) -> dict[str, object]:
        """Notes a line of the account's own, and returns the keys that a recall of one lacks."""
        if event.get("user_id") != event.get("self_id"):
            return {}
        match event:
            case {"message_type": "private", "message_id": id, "target_id": recipient}:
                self.note(id, recipient)
            case {"notice_type": "friend_recall", "message_id": id} if str(id) in self._recipients:
                return {"target_id": self._recipients[str(id)]}
        return {}
