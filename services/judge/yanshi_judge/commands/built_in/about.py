"""记住 and 近况: the owner tells the twin of their life, and says who may hear it."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import partial

from yanshi_contracts.common.words import phrase
from yanshi_contracts.ingest.lookups import FindChats, FoundChat
from yanshi_contracts.judge.owner.about import (
    MAX_STATEMENT_CHARS,
    MAX_STATEMENTS,
    USUAL_CIRCLES,
    Statement,
    StatementBody,
)
from yanshi_judge.about import endings, reading, receipts, store
from yanshi_judge.about.hearers import Hearers, parts_of, resolve
from yanshi_judge.about.reading import Audience, Reading
from yanshi_judge.chats import store as chats
from yanshi_judge.commands import (
    Command,
    CommandContext,
    FixedReply,
    Place,
    Step,
    command,
    whole_line,
)
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

_NEWS_LASTS = timedelta(days=7)
_ANSWER_WITHIN = timedelta(hours=1)
"""Later on, a bare 朋友 is more likely talk than an answer."""
_MAX_NAMES = 10
_SOME = "(?:只|可以)告诉 ?[^我 ].{0,99}(?<![吗么呢])|只[跟对和][^我].{0,99}说"
"""An audience, but no question such as 可以告诉我几点了吗."""

_owners = partial(command, places=Place.OWNER_CHAT)


async def _state(call: CommandContext) -> Step:
    today = call.now.date()
    said = reading.read_statement(call.found["words"], today)
    if not said.text or len(said.text) > MAX_STATEMENT_CHARS:
        return call.step(phrase("judge.about.command.too_long", n=MAX_STATEMENT_CHARS))
    if said.has_bad_day:
        return call.step(phrase("judge.about.command.bad_day"))
    last_day = said.last_day or endings.day_implied(said.text, today)
    if last_day is None and call.found["news"]:
        last_day = today + _NEWS_LASTS
    return partial(_keep, call, said, last_day, await _find_chats(call, said.audience))


# Not `@command`, which would tidy the owner's own punctuation away.
state = Command(
    Place.OWNER_CHAT,
    whole_line(r"(?:记住|remember(?=:)|(?P<news>近况))(?:[\s:：，,]++|(?=我))(?P<words>\S.*)"),
    _state,
    "记住：我在杭州做支付 谁问都这么说、近况 在上海出差 到周五 只告诉家人",
)


@_owners("近况|关于我|about", help="近况（看全部）、删近况 编号")
async def show(call: CommandContext) -> Step:
    def step(tx: Tx) -> FixedReply:
        kept: dict[str, Statement] = {}
        for each in _statements(tx, call):
            audience = (*kept.get(each.name, each).chats, *each.chats)
            kept[each.name] = each.model_copy(update={"chats": tuple(dict.fromkeys(audience))})
        current = [each for each in kept.values() if not each.until or each.until > call.now]
        return FixedReply(receipts.listing(call.language(tx), current, call.key[1], call.now))

    return step


@_owners("删(?:除|掉)?近况 ?#?(?P<name>.{1,200})")
async def delete(call: CommandContext) -> Step:
    name = call.found["name"].strip()

    def step(tx: Tx) -> FixedReply:
        removed = [store.remove(tx, account, name) for account in call.accounts]
        if not any(removed):
            return call.reply(tx, phrase("judge.about.command.unknown", name=name))
        return call.reply(tx, phrase("judge.about.command.deleted", name=name))

    return step


@_owners(f"{reading.EVERYBODY}|{reading.NOBODY}|{_SOME}|{'|'.join(USUAL_CIRCLES)}")
async def answer_audience(call: CommandContext) -> Step:
    """Answers the question that a statement with no audience raised."""
    audience = reading.read_audience(call.found[0])
    found = await _find_chats(call, audience)

    def step(tx: Tx) -> FixedReply:
        store.lock(tx, call.accounts)
        every = _statements(tx, call)
        latest = max(every, key=lambda each: each.at, default=None)
        is_open = latest and not any(each.chats for each in every if each.name == latest.name)
        if not (latest and is_open) or call.now - latest.at > _ANSWER_WITHIN:
            return call.reply(tx, phrase("judge.about.command.nothing_waits"))
        hearers = _hearers(tx, call, audience, found)
        for account in call.accounts:
            store.set_audience(tx, account, latest.name, hearers.of(account, call.key))
        return _receipt(tx, call, latest, hearers)

    return step


def _keep(
    call: CommandContext,
    said: Reading,
    last_day: date | None,
    found: Mapping[str, Sequence[FoundChat]],
    tx: Tx,
) -> FixedReply | None:
    now, line = call.now, call.line
    if Tombstones.load(tx).covers(call.key[0], [line.sender], call.heard_at):
        return None
    store.lock(tx, call.accounts)
    name = _name_for(said.text, _statements(tx, call))
    if not all(store.has_room(tx, account, name, now) for account in call.accounts):
        return call.reply(tx, phrase("judge.about.command.full", n=MAX_STATEMENTS))
    until = None
    if last_day is not None:
        until = datetime.combine(last_day + timedelta(days=1), time(), now.tzinfo)
    hearers = _hearers(tx, call, said.audience, found)
    source = store.Source(*call.key, line.id, line.sender)
    for account in call.accounts:
        body = StatementBody(text=said.text, chats=hearers.of(account, call.key), until=until)
        kept = store.put(tx, account, name, body, now, source)
    return _receipt(tx, call, kept, hearers)


def _statements(tx: Tx, call: CommandContext) -> list[Statement]:
    return [each for account in call.accounts for each in store.all_of(tx, account)]


def _name_for(text: str, statements: Sequence[Statement]) -> str:
    """Returns the name of the statement with these very words, or else the next number."""
    if same := next((each for each in statements if each.text == text), None):
        return same.name
    numbers = (
        int(each.name) for each in statements if each.name.isdecimal() and len(each.name) < 10
    )
    return str(max(numbers, default=0) + 1)


async def _find_chats(
    call: CommandContext, audience: Audience | None
) -> dict[str, Sequence[FoundChat]]:
    """Returns the chats with just each name. Part of a name is no ground for telling a secret."""
    found: dict[str, Sequence[FoundChat]] = {}
    for typed in (audience.names if audience else ())[:_MAX_NAMES]:
        for name in {typed, *parts_of(typed)}.difference(USUAL_CIRCLES):
            request = FindChats(accounts=tuple(call.accounts), name=name)
            items = (await call.parts.bus.ask(request, timeout_s=10)).items
            found[name] = [each for each in items if name in (each.id, each.name, each.remark)]
    return found


def _hearers(
    tx: Tx,
    call: CommandContext,
    audience: Audience | None,
    found: Mapping[str, Sequence[FoundChat]],
) -> Hearers:
    circles = dict.fromkeys(USUAL_CIRCLES, 0)
    for account in call.accounts:
        for circle in chats.circles_of(tx, account):
            circles[circle.name] = circles.get(circle.name, 0) + len(circle.chats)
    return resolve(audience, circles, found)


def _receipt(tx: Tx, call: CommandContext, statement: Statement, hearers: Hearers) -> FixedReply:
    people = dict.fromkeys((chat.id for chat in hearers.chats), call.heard_at)
    words = receipts.receipt(statement, hearers, call.now).say(call.language(tx))
    return FixedReply(words, people, receipts.ANSWERS if hearers.is_undecided else ())
