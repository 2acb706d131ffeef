"""What a restore does to the judge's tables."""

import json
from datetime import UTC, datetime

from sqlalchemy import select

from yanshi_contracts.common.erasure import WordsWithdrawn
from yanshi_judge.chats.store import blocking, set_switch
from yanshi_judge.tables import chats
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.service.restore import ReadReplaced, Restore


def on_restore(tx: Tx, read_replaced: ReadReplaced, restore: Restore) -> None:
    if restore.paused:
        set_switch(tx, paused=True)


def blocks_in(tx: Tx) -> set[WordsWithdrawn]:
    """Returns an act for each block that the chats' settings hold, which a restore must keep."""
    given = select(chats.c.account, chats.c.chat, chats.c.own).where(chats.c.own.is_not(None))
    now = datetime.now(UTC)
    return {
        act
        for account, chat, own in tx.connection.execute(given)
        for act in blocking((account, chat), json.loads(own).get("blocked", ()), now)
    }
