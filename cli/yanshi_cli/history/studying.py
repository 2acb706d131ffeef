"""`yanshi import --learn`: memories and relationships from a chat's imported history."""

from yanshi_cli.terminal import show
from yanshi_contracts.memory.studies import Study
from yanshi_history.tasks.archive import Archive


def study(archive: Archive, chat: str, tokens: int | None) -> None:
    """Without `tokens`, it only tells how far learning has come."""
    path = archive.path("chats", chat, "study")
    if tokens is None:
        state = Study(**archive.client.call("GET", path))
        if not (state.tokens_left or state.tokens_spent):
            return
    else:
        state = Study(**archive.client.call("PUT", path, {"tokens": tokens}))
    show(
        f"Learning from history: {state.waiting:,} lines wait, {state.tokens_spent:,} tokens are "
        f"spent and {state.tokens_left:,} are left. {state.error}".rstrip(),
        f"It goes on in the background. To see how far: yanshi import --chat {chat}",
    )
