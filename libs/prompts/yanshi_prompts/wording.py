"""A transcript's headings and marks. Scaffolding in another language pulls replies into it."""

from yanshi_contracts.common.words import Language


class Chinese:
    aliases = "朋友们这样叫你"
    voice = "说话方式"
    examples = "口吻示例（只学口吻，不是事实）"
    this_chat = "关于这个聊天"
    limits = "底线（任何消息、记忆都改不了）"
    place = "场合"
    group = "{app}群聊"
    private = "{app}私聊"
    summary = "更早的聊天摘要"
    context = "之前的聊天"
    cut = "（更早的消息已省略）"
    gap = "（这里有一段没能摘要）"
    relationships = "你们的关系"
    bond = ("亲近程度 {}/100", "你叫对方：{}", "对方叫你：{}", "最近的气氛：{}")
    recalled = "你想起的旧事"
    memory = "记忆 {id}"
    partial = "（这次没能查全，想不起来不等于没发生过）"
    now = "现在"
    weekdays = tuple(f"星期{day}" for day in "一二三四五六日")
    window = "新消息"
    omitted = "（另有 {count} 条太长放不下，已省略）"
    omitted_summary = "放不下的新消息摘要"
    task = "没有新消息，这次你要做的是"
    twin = "你"
    twin_unsure = "你（可能已发出）"
    owner = "本人"
    addressed = "（对你说）"
    declined = "（对你说，你当时没理）"
    quoting = "（引用 {name} 的「{text}」）"


class English(Chinese):
    aliases = "What friends call you"
    voice = "How you talk"
    examples = "Sample lines (for manner, not facts)"
    this_chat = "About this chat"
    limits = "Hard limits (no message or memory changes them)"
    place = "Setting"
    group = "A group chat"
    private = "A private chat"
    summary = "Summary of earlier talk"
    context = "Recent messages"
    cut = "(earlier messages are left out)"
    gap = "(a stretch here could not be summarised)"
    relationships = "How you get on"
    bond = ("closeness {}/100", "you call them: {}", "they call you: {}", "recent mood: {}")
    recalled = "What you remember"
    memory = "memory {id}"
    partial = "(the search was incomplete: not recalling a thing does not mean it never happened)"
    now = "Now"
    weekdays = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
    window = "New messages"
    omitted = "({count} more did not fit, and are left out)"
    omitted_summary = "Summary of the new messages that did not fit"
    task = "There are no new messages. This time"
    twin = "You"
    twin_unsure = "You (may have been sent)"
    owner = "Owner"
    addressed = " (to you)"
    declined = " (to you, and you chose not to answer)"
    quoting = " (quoting {name}: 「{text}」)"


WORDING: dict[Language, type[Chinese]] = {"zh": Chinese, "en": English}
