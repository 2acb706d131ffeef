"""What a revoke, a block or 忘记我 does to the items that are open."""

from datetime import datetime

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_contracts.judge.owner.inbox import Closing, ItemKind
from yanshi_judge.inbox import draft_store, store
from yanshi_judge.messages import store as lines
from yanshi_judge.messages import withdrawn
from yanshi_judge.snapshots.building import readable
from yanshi_runtime.database.transaction import Tx


def withdraw_items(tx: Tx, act: WordsWithdrawn, now: datetime) -> None:
    _withdraw_drafts(tx, act, now)
    if not act.message:
        return
    key = (act.account, act.chat)
    for item in store.open_about(tx, key, act.message):
        store.drop_detail(tx, item.seq)
        # Someone in a crisis may take their words back, and the twin's promise still stands.
        if item.kind == ItemKind.QUESTION and not readable(lines.some(tx, key, item.messages)):
            store.close_one(tx, item.seq, Closing.WITHDRAWN, now)


def _withdraw_drafts(tx: Tx, act: WordsWithdrawn, now: datetime) -> None:
    """Blanks and closes each waiting draft that answers or repeats the withdrawn words."""
    reached = None
    if act.message:
        # A line's words can have reached its own chat, and its sender's.
        line = lines.one(tx, (act.account, act.chat), act.message)
        reached = [act.chat, line.sender] if line else [act.chat]
    for draft in draft_store.waiting(tx, act.account, reached, now):
        text = "\n".join(bubble["text"] for bubble in draft.bubbles or ())
        if draft.seq is not None and withdrawn.forbids(tx, [act], draft.run, text):
            draft_store.blank(tx, draft.seq)
            store.close_one(tx, draft.seq, Closing.WITHDRAWN, now)
