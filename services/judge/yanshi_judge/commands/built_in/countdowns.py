"""下班倒计时, 放假倒计时 and 过节倒计时."""

from datetime import date, datetime
from math import ceil

from yanshi_judge.commands import CommandContext, command
from yanshi_judge.schedules.calendar import DAY, WORK_ENDS, WORK_STARTS, Break, Calendar

_SOON = {1: "明天", 2: "后天"}


@command("下班倒计时", help="下班倒计时")
async def off_work(call: CommandContext) -> str:
    return until_off_work(await call.calendar(), call.now)


@command("放假倒计时", help="放假倒计时")
async def holiday(call: CommandContext) -> str:
    return until_holiday(await call.calendar(), call.now.date())


@command("过节倒计时", help="过节倒计时")
async def festival(call: CommandContext) -> str:
    return until_festival(await call.calendar(), call.now.date())


def until_off_work(calendar: Calendar, now: datetime) -> str:
    today = now.date()
    doubt = "" if calendar.is_published(today.year) else f"\n{_not_out(today.year)}，调休没算进去。"
    if not calendar.is_workday(today):
        return f"今天不上班，还惦记着下班？老板听了都要感动。{doubt}"
    if now.time() >= WORK_ENDS:
        return f"18 点已经过了，还不走？公司是给你分股份了吗？{doubt}"
    left = datetime.combine(today, WORK_ENDS, now.tzinfo) - now
    hours, minutes = divmod(ceil(left.total_seconds() / 60), 60)
    span = " ".join(f"{n} {unit}" for n, unit in ((hours, "小时"), (minutes, "分钟")) if n)
    remark = "班还没上就想着下，很有前途。" if now.time() < WORK_STARTS else ""
    if today in calendar.make_up_days:
        remark = "今天是调休补班，辛苦了。"
    return f"距离 18:00 下班还有 {span}。{remark}{doubt}"


def until_holiday(calendar: Calendar, today: date) -> str:
    year = today.year
    if not calendar.is_published(year):
        return f"{_not_out(year)}，我不瞎猜。可以先问「过节倒计时」。"
    coming = [each for each in calendar.breaks(year) if each.last >= today]
    new_year = next(calendar.breaks(year + 1)) if calendar.is_published(year + 1) else None
    if not coming and new_year and new_year.first.year == year:
        coming = [new_year]
    if not coming:
        after = _countdown(new_year, today) if new_year else f"{_not_out(year + 1)}。"
        return f"今年的假已经放完了，安心搬砖吧。\n{after}"
    if coming[0].first > today:
        return _countdown(coming[0], today)
    left = (coming[0].last - today).days
    balance = f"过完今天还剩 {left} 天。" if left else "今天是最后一天，且玩且珍惜。"
    return f"{coming[0].name}假期正放着呢，还倒什么计时？{balance}"


def until_festival(calendar: Calendar, today: date) -> str:
    coming = [each for each in calendar.festivals(today.year).items() if each[1] >= today]
    name, day = coming[0] if coming else ("元旦", date(today.year + 1, 1, 1))
    days = (day - today) // DAY
    if days == 0:
        words = f"今天就是{name}，还问？快去过节！"
    elif days in _SOON:
        words = f"{_SOON[days]}就是{name}（{_date(day)}），这两天还用我帮你数？"
    else:
        words = f"距离{name}（{_date(day)}）还有 {days} 天。"
    over = "" if coming else "今年的节都过完了，盼明年吧。\n"
    doubt = "" if calendar.is_published(day.year) else f"\n{_not_out(day.year)}，怎么放还不知道。"
    return f"{over}{words}{doubt}"


def _countdown(coming: Break, today: date) -> str:
    days, length = (coming.first - today).days, (coming.last - coming.first).days + 1
    words = f"距离{coming.name}假期还有 {days} 天。"
    if days in _SOON:
        words = f"{_SOON[days]}就放{coming.name}的假了，心早飞了吧？"
    make_up = "、".join(_date(day) for day in coming.make_up_days if day >= today)
    price = f"，{make_up}要补班" if make_up else ""
    return f"{words}{_date(coming.first)}起放 {length} 天{price}。"


def _not_out(year: int) -> str:
    return f"{year} 年的放假安排还没公布（或者我还没更新）"


def _date(day: date) -> str:
    return f"{day.month}月{day.day}日"
