"""Two years of made-up chats, as the rows that each service would hold. Seeded."""

import itertools
import random
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from bench.recall.scale import Talk
from yanshi_channels.wechat.ids import is_group
from yanshi_contracts.common.model_calls import ModelCall
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Line
from yanshi_contracts.outbox.sends import send_id
from yanshi_testkit.data import samples

SPAN = timedelta(days=730)
LIVE_SHARE = 0.3
"""The latest messages were heard live. The others were imported."""
MESSAGES_A_RUN = 3
MESSAGES_A_MEMORY = 100
ENDINGS = {"guard": 80, "silent": 9, "declined": 1, "sent": 7, "drafted": 3}
"""Of a hundred runs."""
CONTEXT_LINES = 40
PEOPLE_IN_A_GROUP = 60
_BATCH = 10_000

Row = dict[str, Any]


@dataclass(frozen=True)
class Size:
    messages: int
    chats: int
    accounts: int

    def account(self, chat: int) -> str:
        """The first account has half of the chats, with the largest, if there are others."""
        number = 0 if chat % 2 == 0 or self.accounts == 1 else 1 + chat // 2 % (self.accounts - 1)
        return account_name(number)


def account_name(number: int) -> str:
    return f"other{number}" if number else "main"


def chat_id(number: int) -> str:
    """One in three is a group. Lower numbers are busier, and chat 0 has a fifth of everything."""
    return f"{number}@chatroom" if number % 3 == 0 else f"wxid_{number}"


def contacts(size: Size) -> Iterator[Row]:
    for number in range(size.chats if size.messages else 0):
        chat, place = chat_id(number), {"account": size.account(number), "remark": ""}
        yield place | {"chat": "", "id": chat, "name": f"聊天{number}"}
        for member in range(PEOPLE_IN_A_GROUP if is_group(chat) else 0):
            person = _member(number, member)
            yield place | {"chat": chat, "id": person, "name": _name(person)}


@dataclass
class Batch:
    """Rows by the name of their table."""

    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))

    def add(self, table: str, *parts: Row, **more: Any) -> None:
        self.rows[table].append({k: v for part in (*parts, more) for k, v in part.items()})


class Years:
    def __init__(self, size: Size) -> None:
        self._size, self._rng, self._talk = size, random.Random(0), Talk()
        self._began = datetime.now(UTC) - SPAN - timedelta(minutes=10)
        weights = [1 / (rank + 10) for rank in range(1, size.chats)]
        self._busyness = list(itertools.accumulate([sum(weights) / 4 or 1, *weights]))
        self._lines: dict[int, deque[Row]] = defaultdict(lambda: deque(maxlen=CONTEXT_LINES))
        self._uncovered: dict[int, list[str]] = defaultdict(list)
        self._twin_owes: dict[int, str] = {}

    def batches(self) -> Iterator[Batch]:
        total = self._size.messages
        for start in range(0, total, _BATCH):
            batch = Batch()
            for number in range(start, min(start + _BATCH, total)):
                self._add_message(batch, number, is_live=number >= total * (1 - LIVE_SHARE))
            if start + _BATCH >= total:
                self._close_windows(batch)
            yield batch

    def _close_windows(self, batch: Batch) -> None:
        at = self._began + SPAN
        for place in [place for place, ids in self._uncovered.items() if ids]:
            where = {"account": self._size.account(place), "chat": chat_id(place)}
            self._add_run(batch, place, where, f"{int(at.timestamp()):08x}f{place:013x}", at)

    def _add_message(self, batch: Batch, number: int, *, is_live: bool) -> None:
        rng, size = self._rng, self._size
        [place] = rng.choices(range(size.chats), cum_weights=self._busyness)
        chat, twins = chat_id(place), self._twin_owes.pop(place, None)
        origin = Origin.TWIN if twins else Origin.OWNER if rng.random() < 0.15 else Origin.OTHER
        sender = _member(place, rng.randrange(PEOPLE_IN_A_GROUP)) if is_group(chat) else chat
        sender = sender if origin is Origin.OTHER else "wxid_self"
        at = self._began + SPAN * number / size.messages
        line = {"id": twins or str(10**18 + number), "sender": sender, "sender_name": _name(sender)}
        line |= {"origin": origin.value, "text": self._talk.sentence()}
        where, said = {"account": size.account(place), "chat": chat}, {**line, "at": at}
        flags = {"from_me": origin is not Origin.OTHER, "mentions_me": False}
        batch.add("messages", where, said, flags, kind="text", imported=not is_live)
        if number % MESSAGES_A_MEMORY == 0 and origin is Origin.OTHER:
            batch.add("memories", where, said)
        if not is_live:
            return
        is_heard = origin is Origin.OTHER
        heard = {"archived_at": at, "addressed": False, "needs_cover": is_heard}
        batch.add("lines", where, said, heard, in_group=is_group(chat))
        self._lines[place].append(said)
        self._uncovered[place] += [line["id"]] * is_heard
        if len(self._uncovered[place]) >= MESSAGES_A_RUN or (is_heard and not is_group(chat)):
            self._add_run(batch, place, where, f"{int(at.timestamp()):08x}{number:014x}", at)

    def _add_run(self, batch: Batch, place: int, where: Row, id: str, at: datetime) -> None:
        [ending] = self._rng.choices(list(ENDINGS), list(ENDINGS.values()))
        times = {"opened_at": at, "expires_at": at + timedelta(minutes=5), "trace": id[-16:]}
        run = where | times | {"id": id, "messages": self._uncovered.pop(place)}
        run |= dict.fromkeys(("guard", "people", "snapshot", "model_calls"))
        run |= {"verdict": "silence", "outcome": "silent", "has_snapshot": False}
        if ending == "guard":
            guard = self._rng.choice(["share", "back_off", "reactions", "owner_active"])
            batch.add("runs", run, guard=guard, reason=guard)
            return
        *context, last = map(Line.model_validate, self._lines[place])
        people = list({line.sender for line in (*context, last)})
        run |= {"reason": self._talk.sentence(), "people": people, "outcome": ending}
        run["model_calls"] = [self._call(batch, where, id, "judge", context[-20:], at)]
        if ending != "silent":
            snapshot = samples.snapshot(at=at, context=context, window=[last], chat=where["chat"])
            verdict = "decline" if ending == "declined" else "reply"
            run |= {"verdict": verdict, "snapshot": snapshot, "has_snapshot": True}
        batch.add("runs", run)
        if run["verdict"] != "reply":
            return
        text = self._talk.sentence()
        batch.add("turns", where, id=id, opened_at=at, people=people, draft=[text])
        batch.add(
            "calls", run=id, fence=1, calls=[self._call(batch, where, id, "reply", context, at)]
        )
        if ending == "sent":
            self._twin_owes[place] = message = f"sent-{id}"
            bubble = {"id": send_id(id, 0), "run": id, "position": 0, "is_last": True, "text": text}
            state = {"state": "sent", "reason": "", "started_at": at, "settled_at": at}
            batch.add(
                "sends",
                where,
                times,
                bubble,
                state,
                message=message,
                answers=[last.sender],
                unprompted=False,
            )

    def _call(
        self, batch: Batch, where: Row, run: str, role: str, context: list[Line], at: datetime
    ) -> ModelCall:
        talk = "\n".join(f"{line.at:%H:%M}「{line.sender_name}」{line.text}" for line in context)
        prompt = ({"role": "system", "content": "规" * 400}, {"role": "user", "content": talk})
        spent: Row = {"prompt_tokens": 1500, "cached_tokens": 0, "completion_tokens": 30}
        batch.add("usage", where, spent, day=at.date(), key=run, role=role, calls=1, cost=0.003)
        return ModelCall(
            role=role, model=role, at=at, took_ms=900, messages=prompt, answer="好", **spent
        )


def _member(group: int, number: int) -> str:
    return f"wxid_{(group * 7 + number) % 20_000}"


def _name(person: str) -> str:
    return f"成员{person.removeprefix('wxid_')}"
