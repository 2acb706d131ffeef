"""The report's words."""

from yanshi_contracts.common.words import Language


class Chinese:
    tag = "zh-CN"
    mask = ("朋友 {}", "群聊 {}")
    title = "我的聊天报告"
    title_with = "我和{}"
    messages = "条消息"
    own = "我发的"
    characters = "我打的字"
    active_days = "有消息的日子"
    people = "聊过的人"
    busiest = "最热闹的一天是 {}，{:,} 条。"
    by_twin = "另有 {:,} 条是分身说的，没有算在里面。"
    catchphrases = "口头禅"
    words = "常挂在嘴边的词"
    estimate = "次数按两万条抽样估算。"
    when = "什么时候聊"
    peak = "{}最爱说话，高峰在 {} 点。"
    weekdays = tuple(f"周{day}" for day in "一二三四五六日")
    months = "一个月一个月"
    me = "我"
    others = "别人"
    closest = "最亲近的人"
    closest_note = "按你来我往的回合数排。曲线是这个人在各段时间里占的比重。"
    turns = "{:,} 回合"
    trends = ("一直都在", "越来越近", "聊得少了")
    talkers = "谁话最多"
    starts = "谁先开口"
    starts_note = "安静四个小时以后，第一个说话的人。"
    speed = "回得多快"
    speed_note = "等待时间的中位数。"
    own_speed = "我回别人"
    their_speed = "别人回我"
    units = ("秒", "分钟", "小时")
    within_a_minute = "一分钟内"
    kinds = "爱发什么"
    kind_names = (
        ("text", "文字"), ("sticker", "表情包"), ("image", "图片"), ("voice", "语音"),
        ("video", "视频"), ("link", "链接"), ("file", "文件"), ("miniprogram", "小程序"),
        ("location", "位置"), ("card", "名片"), ("transfer", "转账"), ("red_packet", "红包"),
        ("forward", "聊天记录"), ("other", "其他"),
    )  # fmt: skip
    sticker = "最爱的表情包 No.{}"
    sticker_cue = "，回过「{}」"
    streaks = "连续聊天"
    own_streak = "天，我每天都有话说"
    days = "{:,} 天"
    until = "到 {}"
    save = "存成长图"
    footer = "偃师 Yanshi · 在本机统计，没有用到模型"


class English(Chinese):
    tag = "en"
    mask = ("Friend {}", "Group {}")
    title = "My chat report"
    title_with = "{} and me"
    messages = "messages"
    own = "sent by me"
    characters = "characters typed"
    active_days = "days with talk"
    people = "people"
    busiest = "The busiest day was {}, with {:,}."
    by_twin = "The twin's {:,} lines are not counted."
    catchphrases = "Catchphrases"
    words = "Favourite words"
    estimate = "Counts are estimated from 20,000 lines."
    when = "Hours and days"
    peak = "Most talkative on {}, and at {}:00."
    weekdays = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
    months = "Month by month"
    me = "Me"
    others = "Others"
    closest = "Closest people"
    closest_note = "By turns back and forth. The curve is their share over time."
    turns = "{:,} turns"
    trends = ("steady", "growing closer", "drifting")
    talkers = "Who talks most"
    starts = "Who starts"
    starts_note = "The first to speak after four quiet hours."
    speed = "Reply speed"
    speed_note = "The median wait."
    own_speed = "I answer in"
    their_speed = "They answer in"
    units = ("s", "min", "h")
    within_a_minute = "< 1 min"
    kinds = "What I send"
    kind_names = ()  # type: ignore[assignment]
    sticker = "Favourite sticker no. {}"
    sticker_cue = ", once in answer to “{}”"
    streaks = "Streaks"
    own_streak = "days in a row with something to say"
    days = "{:,} d"
    until = "until {}"
    save = "Save as one image"
    footer = "Yanshi 偃师 · counted on this machine, with no model"


WORDING: dict[Language, type[Chinese]] = {"zh": Chinese, "en": English}
