"""Well-formed events to start from, for tests that change a field or two."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

from yanshi_contracts.ingest.messages import MessageArchived, Origin
from yanshi_contracts.judge.chats import ChatSettings, Mode
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.turns import Line, Snapshot, TurnFinished, TurnGranted
from yanshi_contracts.memory.recall import Recollection
from yanshi_contracts.outbox.sends import SendSettled, SendState, send_id
from yanshi_testkit.fakes.gewe import FRIEND


def message(text: str = "在吗", *, chat: str = FRIEND, **fields: Any) -> MessageArchived:
    now, in_group = datetime.now(UTC), chat.endswith("@chatroom")
    usual = {
        "id": str(secrets.randbits(63)),
        "account": "main",
        "sender": FRIEND if in_group else chat,
        "sender_name": "阿林",
        "at": now,
        "archived_at": now,
        "in_group": in_group,
        "trace": secrets.token_hex(8),
    }
    return MessageArchived.model_validate(usual | {"chat": chat, "text": text} | fields)


def line(text: str = "在吗", **fields: Any) -> Line:
    usual = {"id": secrets.token_hex(4), "sender": FRIEND, "sender_name": "阿林", "text": text}
    return Line.model_validate(usual | {"origin": Origin.OTHER, "at": datetime.now(UTC)} | fields)


def snapshot(**fields: Any) -> Snapshot:
    usual = {
        "at": datetime.now(UTC),
        "timezone": "Asia/Shanghai",
        "in_group": False,
        "settings": ChatSettings(mode=Mode.LIVE, persona="twin"),
        "persona": Persona(name="twin", version=1, prompt="你是偃师，说话简短随和。"),
        "context": (),
        "window": (line(addressed=True),),
        "recalled": Recollection(),
    }
    return Snapshot.model_validate(usual | fields)


def granted(**fields: Any) -> TurnGranted:
    usual = _turn() | {"snapshot": snapshot(), "people": {FRIEND: datetime.now(UTC)}}
    return TurnGranted.model_validate(usual | fields)


def finished(*bubbles: str, **fields: Any) -> TurnFinished:
    return TurnFinished.model_validate(_turn() | {"bubbles": bubbles} | fields)


def settled(
    turn: TurnGranted | TurnFinished, text: str, state: SendState = SendState.SENT, **fields: Any
) -> SendSettled:
    """Returns the event that settles a turn's only bubble."""
    usual = {
        "send": send_id(turn.run, 0),
        "text": text,
        "state": state,
        "message": str(secrets.randbits(63)) if state is SendState.SENT else None,
        "at": datetime.now(UTC),
        "outcome": state,
    }
    return SendSettled.model_validate(vars(turn) | usual | fields)


def _turn() -> dict[str, Any]:
    now = datetime.now(UTC)
    return {
        "run": secrets.token_hex(11),
        "account": "main",
        "chat": FRIEND,
        "trace": secrets.token_hex(8),
        "opened_at": now,
        "expires_at": now + timedelta(minutes=5),
        "answers": (FRIEND,),
    }
