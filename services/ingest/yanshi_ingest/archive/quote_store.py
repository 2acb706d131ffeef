"""What a quote may show. The archive keeps only the quoted id, so an erasure finds no copy."""

from sqlalchemy import bindparam, select, union_all

from yanshi_channels.decoding.decoded import MAX_DETAIL_CHARS, Fields
from yanshi_contracts.ingest.messages import Quote
from yanshi_ingest.contacts import store as contacts
from yanshi_ingest.tables import logins, messages
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones
from yanshi_runtime.service.moments import RESTORED, get_moment
from yanshi_runtime.text.incoming import cut

_m = messages.c
_IN_CHAT = select(
    _m.id, _m.sender, _m.sender_name, _m.text, _m.from_me, _m.erased_at, _m.sources
).where(_m.account == bindparam("account"), _m.chat == bindparam("chat"))
_ITSELF_AND_ITS_REVOKE = union_all(
    _IN_CHAT.where(_m.id == bindparam("id")), _IN_CHAT.where(_m.revokes == bindparam("id"))
)


def resolve(tx: Tx, account: str, chat: str, quoted: Quote) -> Fields:
    """Returns a quote's fields. The archive's copy wins over what the quoting message claims."""
    rows = tx.rows(_ITSELF_AND_ITS_REVOKE, account=account, chat=chat, id=quoted.id or "")
    if any(row.id != quoted.id or row.erased_at for row in rows):
        return {"quoted": None}
    if not rows:
        erased = Tombstones.load(tx).erased_at
        is_gone = (account, quoted.sender) in erased or (account, chat) in erased
        is_shown = quoted.text and not (is_gone or _is_untraceable(tx, account, quoted))
        return {"quoted": quoted if is_shown else None}
    [row] = rows
    # The archive's signature may be the owner's remark.
    own_name = contacts.names(tx, account, [(chat, row.sender)])[chat, row.sender]
    name, text = own_name or row.sender_name or quoted.sender_name, cut(row.text, MAX_DETAIL_CHARS)
    return {
        "quoted": Quote(
            id=row.id, sender=row.sender, sender_name=name, text=text, sources=row.sources or ()
        ),
        "addresses_me": row.from_me,
    }


def _is_untraceable(tx: Tx, account: str, quoted: Quote) -> bool:
    """Whether a restore may have lost this line of the twin's, and so whose words it repeats."""
    is_own = tx.count(logins, logins.c.account == account, logins.c.self_id == quoted.sender)
    return bool(is_own) and get_moment(tx, RESTORED) is not None
