"""What the judge does for the responder's tools."""

from collections.abc import Sequence
from functools import partial

from yanshi_contracts.recall import Recall, Recollection
from yanshi_contracts.tools import LookUp, WordsCued
from yanshi_contracts.turns import Script
from yanshi_judge import chats
from yanshi_judge.floor import Cue, Floor
from yanshi_judge.owner import Owner
from yanshi_judge.recalling import fit_for_a_model
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure import Tombstones
from yanshi_runtime.node import Node

_CANDIDATES = 40


def serve(node: Node, floor: Floor, owner: Owner) -> None:
    node.consume(WordsCued, partial(_say, node, floor, owner))
    node.bus.answer(LookUp, partial(_look_up, node))


def _say(node: Node, floor: Floor, owner: Owner, tx: Tx, batch: Sequence[WordsCued]) -> None:
    tombstones = Tombstones.load(tx)
    for words in batch:
        account, occasion, at, people = words.account, words.occasion, words.at, tuple(words.people)
        if at <= node.restored_at or tombstones.covers_any(account, words.people):
            continue
        if words.bubbles:
            script = Script(cause="What came of a tool call.", bubbles=words.bubbles)
            cue = Cue(script=script, people=people)
            floor.cue(tx, (account, words.chat), cue, occasion=occasion, at=at)
        if words.title:
            tell = partial(owner.tell, tx, account, words.title, words.detail)
            tell(occasion=occasion, at=at, people=people, urgent=words.urgent)


async def _look_up(node: Node, asked: LookUp) -> Recollection:
    found = await node.bus.ask(Recall(**vars(asked), k=_CANDIDATES), timeout_s=5)
    key = (asked.account, asked.chat)

    def allowed(tx: Tx) -> Recollection:
        blocked = chats.settings_of(tx, [key])[key].blocked
        items = [item for item in found.items if item.sender not in blocked]
        fit = fit_for_a_model(asked.account, items, tx)
        return Recollection(items=tuple(fit), partial=found.partial)

    return await node.database.read(allowed)
