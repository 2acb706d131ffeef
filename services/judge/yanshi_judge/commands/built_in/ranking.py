"""水群榜: who talked most yesterday, last week or last month."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, time, timedelta

from yanshi_contracts.ingest.lookups import CountTalk, Talker
from yanshi_judge.chats.store import ChatKey, place
from yanshi_judge.commands import (
    CommandContext,
    CommandParts,
    FixedReply,
    Place,
    Step,
    command,
    ranking_store,
)
from yanshi_prompts.transcript import as_data
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.erasure.tombstones import Tombstones

PERIODS = {"daily": "昨日", "weekly": "上周", "monthly": "上月"}

_ASKED_AS = {"周": "weekly", "月": "monthly"}
_TITLES = (
    ("摸鱼王", "鱼塘都快被摸干了"),
    ("划水公", "桨都抡出火星子了"),
    ("摆烂侯", "躺得稳，聊得勤"),
)
_LINES_FOR_A_TITLE = 4
"""Unless somebody wrote this many, nobody is crowned."""
_LINES_OF_A_BUSY_DAY = 20
"""With fewer in all, no ranking comes unasked."""
_NAMES_A_LINE = 3
_NAME_CHARS = 20


@command(
    "#?(?:昨[日天]|上个?(?P<span>[周月]))?水群(?P<kind>[周月])?榜",
    help="#昨日水群榜、#上周水群榜、#上月水群榜",
    places=Place.GROUP,
)
async def ranking(call: CommandContext) -> Step:
    period = _ASKED_AS.get(call.found["span"] or call.found["kind"], "daily")
    return await prepare(call.parts, call.key, period, asked=True)


@command("#?(?P<verb>退出|加入)水群榜", help="退出水群榜、加入水群榜", places=Place.GROUP)
async def opt(call: CommandContext) -> Step:
    def step(tx: Tx) -> FixedReply:
        if call.found["verb"] == "加入":
            ranking_store.opt_in(tx, call.key, call.line.sender)
            return FixedReply("好，你又回到水群榜的赛道上了。")
        if not Tombstones.load(tx).covers(call.key[0], [call.line.sender], call.heard_at):
            ranking_store.opt_out(tx, call.key, call.line.sender)
        return FixedReply("好，这个群的水群榜以后不算你。想回来就说「加入水群榜」。")

    return step


async def prepare(parts: CommandParts, key: ChatKey, period: str, *, asked: bool) -> Step:
    """Counts a period's talk. Unasked, the step says nothing of a quiet period."""
    now = parts.settings.local_time(key[0], parts.clock.now())
    first, after = span(period, now.date())
    since, before = (datetime.combine(day, time(), now.tzinfo) for day in (first, after))
    tally = await parts.bus.ask(CountTalk(**place(key), since=since, before=before), timeout_s=25)

    def step(tx: Tx) -> FixedReply | None:
        out = ranking_store.opted_out(tx, key)
        talkers = [each for each in tally.talkers if each.id not in out]
        text, named = board(f"{PERIODS[period]}水群榜（{_dates(first, after)}）", talkers)
        is_news = sum(each.messages for each in talkers) >= _LINES_OF_A_BUSY_DAY
        return FixedReply(text, dict.fromkeys(named, now)) if is_news or asked else None

    return step


def span(period: str, today: date) -> tuple[date, date]:
    """Returns the period's first day, and the day after its last."""
    if period == "monthly":
        after = today.replace(day=1)
        return (after - timedelta(days=1)).replace(day=1), after
    if period == "weekly":
        after = today - timedelta(days=today.weekday())
        return after - timedelta(days=7), after
    return today - timedelta(days=1), today


def board(heading: str, talkers: Sequence[Talker]) -> tuple[str, Collection[str]]:
    """Returns the words, and whom they name. People who tie share a title."""
    if not talkers:
        return f"{heading}\n一条消息都没有，王位空悬。大家居然都在认真干活。", ()
    total = f"共 {len(talkers)} 人，{sum(each.messages for each in talkers)} 条消息"
    named: set[str] = set()

    def names(tied: list[Talker]) -> str:
        shown = sorted(tied, key=lambda each: each.id)[:_NAMES_A_LINE]
        named.update(each.id for each in shown)
        listed = "、".join(as_data(each.name[:_NAME_CHARS]) or "某位群友" for each in shown)
        more = f" 等 {len(tied)} 人" if len(tied) > len(shown) else ""
        return f"{listed}{more}，{'各 ' if len(tied) > 1 else ''}"

    written = [heading]
    counts = sorted({each.messages for each in talkers}, reverse=True)
    if counts[0] < _LINES_FOR_A_TITLE:
        most_talk = names([each for each in talkers if each.messages == counts[0]])
        return f"{heading}\n太安静了，王位空悬。话最多的是{most_talk}{counts[0]} 条\n{total}", named
    for (title, quip), count in zip(_TITLES, counts, strict=False):
        tied = [each for each in talkers if each.messages == count]
        written.append(f"{title}：{names(tied)}{count} 条，{quip}")
    if most := max(each.stickers for each in talkers):
        written.append(f"表情包最多：{names([t for t in talkers if t.stickers == most])}{most} 个")
    written.append(total)
    return "\n".join(written), named


def _dates(first: date, after: date) -> str:
    days = dict.fromkeys((first, after - timedelta(days=1)))
    return "至".join(f"{day.month}月{day.day}日" for day in days)
