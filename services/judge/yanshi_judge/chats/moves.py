"""Follows a group to the id under which it goes on."""

from yanshi_contracts.ingest.messages import ChatMoved
from yanshi_judge.about import store as statements
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.inbox import amendment_store as inbox
from yanshi_judge.lessons import store as lessons
from yanshi_judge.lessons import turn_store
from yanshi_judge.schedules import store as schedules
from yanshi_judge.style_notes import store as style_notes
from yanshi_runtime.database.transaction import Tx


def follow(tx: Tx, editor: ChatEditor, account: str, moved: ChatMoved) -> None:
    """Gives the new id the group's settings, schedules, items, statements and lessons."""
    old, new = (account, moved.old), (account, moved.new)
    editor.carry_over(tx, old, new)
    schedules.move(tx, old, new)
    inbox.move(tx, old, new)
    lessons.move(tx, old, new)
    turn_store.move(tx, old, new)
    style_notes.move(tx, old, new)
    statements.rename_in_audiences(tx, account, moved.old, moved.new)
