"""What a restore does to the judge's tables."""

from yanshi_judge.chats.store import set_switch
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.restore import ReadReplaced, Restore


def on_restore(tx: Tx, read_replaced: ReadReplaced, restore: Restore) -> None:
    if restore.paused:
        set_switch(tx, paused=True)
