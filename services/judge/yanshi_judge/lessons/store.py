"""Lessons in SQL, with the index that finds them by what was heard."""

from collections import Counter as Tally
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cache
from hashlib import blake2s
from typing import Any

from sqlalchemy import Select, bindparam, delete, insert, select, union_all, update

from yanshi_contracts.judge.likeness.lessons import Lesson, LessonKind
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.lessons.matching import MAX_TERMS, terms_of
from yanshi_judge.lessons.metrics import learnt
from yanshi_judge.tables import LessonRow, lesson_terms, lessons, unlearnt
from yanshi_runtime.database.tables import json_contains
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.declarations import Condition

_LATEST_READ = 8
_HITS_PER_TERM = 8
_ALIKE_READ = 10

_l = lessons.c
_IN_CHAT = select(lessons).where(_l.chat == bindparam("chat"), _l.account == bindparam("account"))
_LATEST = _IN_CHAT.order_by(_l.seq.desc()).limit(bindparam("limit"))
_NUMBERED = select(lessons).where(_l.seq.in_(bindparam("seqs")))


def id_for(run: str) -> str:
    return blake2s(f"lesson\n{run}".encode(), digest_size=8).hexdigest()


def put(tx: Tx, lesson: LessonRow) -> None:
    """Stores a lesson, in place of any that its run had."""
    is_new = find(tx, lesson.account, lesson.id) is None
    remove_where(tx, _l.id == lesson.id)
    tx.execute(delete(unlearnt).filter_by(id=lesson.id))
    [(seq,)] = tx.insert_new(lessons, [lesson.model_dump(exclude={"seq"})], "seq")
    _index(tx, (lesson.account, lesson.chat), seq, lesson.heard)
    if is_new:
        tx.after_commit(learnt.labels(lesson.account, lesson.kind).inc)


def find(tx: Tx, account: str, id: str) -> LessonRow | None:
    return tx.row_as(LessonRow, select(lessons).filter_by(id=id, account=account))


def latest(tx: Tx, key: ChatKey, count: int) -> Sequence[LessonRow]:
    return tx.rows_as(LessonRow, _LATEST, **place(key), limit=count)


def candidates(tx: Tx, key: ChatKey, heard: str) -> list[LessonRow]:
    """Returns a chat's latest lessons, and those that share the most with `heard`, newest first.

    It reads a fixed number of rows, however many lessons there are.
    """
    newest = latest(tx, key, _LATEST_READ)
    if len(newest) < _LATEST_READ:
        return list(newest)
    digests = term_digests(key, heard)
    padded = [*digests, *[0] * (MAX_TERMS - len(digests))]
    hits = tx.rows(_latest_hits(), **{f"term{number}": term for number, term in enumerate(padded)})
    spread = Tally(term for term, _ in hits)
    scores: dict[int, float] = {}
    for term, seq in hits:
        # A rare term says more, and the whole text says the most.
        scores[seq] = scores.get(seq, 0) + (MAX_TERMS if term == digests[0] else 1 / spread[term])
    best = sorted(scores, key=lambda seq: (-scores[seq], -seq))[:_ALIKE_READ]
    alike = tx.rows_as(LessonRow, _NUMBERED, seqs=best) if best else ()
    found = {row.seq or 0: row for row in (*newest, *alike) if (row.account, row.chat) == key}
    return [found[seq] for seq in sorted(found, reverse=True)]


def made_since(tx: Tx, since: datetime) -> Sequence[LessonRow]:
    return tx.rows_as(LessonRow, select(lessons).where(_l.at >= since))


def unlearn(tx: Tx, id: str) -> None:
    """Deletes a lesson at the owner's word, for good."""
    remove_where(tx, _l.id == id)
    tx.insert_new(unlearnt, [{"id": id}])


def remove(tx: Tx, ids: Collection[str]) -> None:
    if ids:
        remove_where(tx, _l.id.in_(ids))


def remove_made_from(tx: Tx, account: str, source: str) -> None:
    remove_where(tx, (_l.account == account) & json_contains(_l.sources, source))


def remove_where(tx: Tx, rows: Condition) -> None:
    tx.execute(delete(lesson_terms).where(lesson_terms.c.lesson.in_(select(_l.seq).where(rows))))
    tx.execute(delete(lessons).where(rows))


def move(tx: Tx, old: ChatKey, new: ChatKey) -> None:
    moving = update(lessons).filter_by(**place(old)).values(chat=new[1])
    for seq, heard in tx.rows(moving.returning(_l.seq, _l.heard)):
        tx.execute(delete(lesson_terms).filter_by(lesson=seq))
        _index(tx, new, seq, heard)


def listing(account: str, chat: str | None) -> Select[*tuple[Any, ...]]:
    """Returns the query for lessons, with the fields of `Lesson`."""
    query = select(_l.seq, *(_l[name] for name in Lesson.model_fields)).filter_by(account=account)
    return query.filter_by(chat=chat) if chat else query


def shown(row: LessonRow) -> Lesson:
    return Lesson(
        id=row.id,
        chat=row.chat,
        kind=LessonKind(row.kind),
        heard=row.heard,
        draft=row.draft,
        answer=row.answer,
        at=row.at,
        people=tuple(row.people),
    )


def _index(tx: Tx, key: ChatKey, seq: int, heard: str) -> None:
    rows = [{"term": term, "lesson": seq} for term in set(term_digests(key, heard))]
    tx.execute(insert(lesson_terms), rows)


def term_digests(key: ChatKey, heard: str) -> list[int]:
    named = (f"{key[0]}\n{key[1]}\n{term}".encode() for term in terms_of(heard)[:MAX_TERMS])
    return [int.from_bytes(blake2s(each, digest_size=8).digest(), signed=True) for each in named]


@cache
def _latest_hits() -> Select[*tuple[Any, ...]]:
    """Returns the query for the latest lessons of each of `MAX_TERMS` terms."""
    of_each = (
        select(lesson_terms)
        .where(lesson_terms.c.term == bindparam(f"term{number}"))
        .order_by(lesson_terms.c.lesson.desc())
        .limit(_HITS_PER_TERM)
        for number in range(MAX_TERMS)
    )
    return select(union_all(*(select(each.subquery()) for each in of_each)).subquery())
