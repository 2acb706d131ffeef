"""What a command of the owner's quotes: a notice, or a picture or file to send on."""

import re
from datetime import datetime

from yanshi_contracts.ingest.lookups import FindMedia
from yanshi_contracts.ingest.messages import Kind, Quote, short_form
from yanshi_contracts.outbox.sends import FILE_NAME, Attachment
from yanshi_judge.commands import CommandContext
from yanshi_judge.commands.built_in.core import ask_patiently
from yanshi_judge.messages import store as lines
from yanshi_judge.messages.store import StoredLine
from yanshi_judge.notices import store as notices
from yanshi_judge.verdicts.guards import MAX_AGE
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.errors import BadInput

_TITLE_START_CHARS = 16


def said_by(call: CommandContext) -> datetime:
    """Returns the latest moment that the owner can have known of when they typed the line."""
    is_late = call.heard_at - call.line.at > MAX_AGE
    return call.line.at if is_late else call.heard_at


def quoted_numbers(call: CommandContext, tx: Tx) -> list[int]:
    """Returns the items of the notice that the line quotes, if it quotes one."""
    quote = quote_of(call, tx)
    return notices.quoted_items(tx, call.key, quote) if quote else []


def quotes_other_than(call: CommandContext, tx: Tx, number: int) -> bool:
    """Whether the line quotes words that do not begin with this item's number."""
    quote = quote_of(call, tx)
    if quote is None or not quote.text:
        return False
    line = lines.one(tx, call.key, quote.id) if quote.id else None
    if line is not None and line.kind in (Kind.IMAGE, Kind.FILE):
        return False
    return re.findall("[0-9]+", quote.text[:_TITLE_START_CHARS])[:1] != [str(number)]


async def attachment_of(call: CommandContext) -> Attachment | None:
    """Returns the picture or file that the line quotes. Raises if that was never fetched."""

    def quoted_line(tx: Tx) -> StoredLine | None:
        quote = quote_of(call, tx)
        return lines.one(tx, call.key, quote.id) if quote and quote.id else None

    line = await call.parts.database.read(quoted_line)
    if line is None or line.kind not in (Kind.IMAGE, Kind.FILE):
        return None
    asked = FindMedia(account=call.key[0], chat=call.key[1], message=line.id)
    found = await ask_patiently(call, asked)
    if found.media is None or line.revoked:
        raise BadInput("judge.commands.inbox.not_fetched")
    if line.kind == Kind.IMAGE:
        return Attachment(kind="image", media=found.media)
    name = (line.text or "").removeprefix(short_form(Kind.FILE)).strip()
    return Attachment(
        kind="file", media=found.media, name=name[:200] if re.fullmatch(FILE_NAME, name) else "file"
    )


def quote_of(call: CommandContext, tx: Tx) -> Quote | None:
    line = lines.one(tx, call.key, call.line.id)
    quoted = (line.extra or {}).get("quoted") if line else None
    return Quote.model_validate(quoted) if quoted else None
