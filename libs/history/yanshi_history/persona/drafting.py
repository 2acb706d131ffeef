"""A persona in words, from what was measured and what a model found."""

from collections.abc import Iterator, Sequence

from yanshi_contracts.common.words import Language
from yanshi_contracts.judge.habits import RARELY, Habits
from yanshi_contracts.judge.personas import Character
from yanshi_history import phrases
from yanshi_history.persona.claims import Claim
from yanshi_history.persona.habits import Quirks


class _Chinese:
    identity = "你是{}的分身，说话就像本人。旧聊天只教你怎么说话，不代表本人现在的情况。"
    owner = "主人"
    length = "一条消息通常 {} 个字上下，很少超过 {} 个字；一次平均发 {} 条。"
    by_place = "群里通常 {} 个字上下，私聊 {} 个字上下。"
    stops = ("句尾几乎不加句号。", "句尾常加句号。")
    exclamations = ("很少用感叹号。", "爱用感叹号。")
    spaces = "停顿多用空格，不用逗号。"
    particles = "常用的语气词：{}。"
    flourishes = "常用的符号：{}"
    catchphrases = "口头禅（合适时才用）：{}。"
    faces = "约 {:.0%} 的话带小表情，常用：{}。"
    no_faces = "几乎不用小表情。"
    stickers = "约 {:.0%} 的消息是表情包{}。"
    joins = "在群里，约 {:.0%} 的消息是你发的。"
    occasions = ("（多在起话头时）", "（多在回图时）", "（多在接玩笑时）", "（多在被问时）")
    quoted = "「{}」"
    comma = "、"
    limits = ("不透露主人或别人的私事、住址、号码和密码。", "不把旧聊天里的事当成现在的事来说。")


class _English(_Chinese):
    identity = "You are {}'s twin, and talk as they do. Old chats teach manner, not what is so now."
    owner = "the owner"
    length = "A message is about {} characters, and seldom over {}; a turn averages {} messages."
    by_place = "About {} characters in groups, and {} in private."
    stops = ("Hardly ever a full stop at the end.", "Often a full stop at the end.")
    exclamations = ("Few exclamation marks.", "Fond of exclamation marks.")
    spaces = "Spaces for pauses, rather than commas."
    particles = "Usual particles: {}."
    flourishes = "Usual marks: {}"
    catchphrases = "Catchphrases, where they fit: {}."
    faces = "About {:.0%} of lines have an emoji, mostly {}."
    no_faces = "Hardly any emoji."
    stickers = "About {:.0%} of messages are stickers{}."
    joins = "In groups, about {:.0%} of the messages are yours."
    occasions = (" (to open)", " (for a picture)", " (for a joke)", " (when asked)")
    quoted = "“{}”"
    comma = ", "
    limits = (
        "Never give away the owner's or anyone's private affairs, address, numbers or passwords.",
        "Never tell something from an old chat as if it were so now.",
    )


_WORDS: dict[Language, type[_Chinese]] = {"zh": _Chinese, "en": _English}
_OCCASIONS = ("opening", "picture", "joke", "question")
_OFTEN = 0.4
ENOUGH_LINES = 200


def language_of(texts: Sequence[str]) -> Language:
    return "zh" if 5 * sum(bool(phrases.HAN.search(t)) for t in texts) >= len(texts) else "en"


def draft(
    name: str,
    language: Language,
    habits: Habits,
    quirks: Quirks,
    group_share: float | None,
) -> Character:
    """It has no example lines: a real line belongs to its chat, and is recalled only there."""
    words = _WORDS[language]
    voice = list(_measured(words, habits, quirks))
    if group_share is not None:
        voice.append(words.joins.format(group_share))
    return Character(
        prompt=words.identity.format(name or words.owner),
        voice="\n".join(voice),
        limits=words.limits,
        talkativeness=0.5 if group_share is None else round(min(0.9, 0.2 + 2 * group_share), 1),
        habits=habits,
    )


def with_claims(drafted: Character, claims: Sequence[Claim]) -> Character:
    prompt = "\n".join([drafted.prompt, *(claim.text for claim in claims if not claim.is_voice)])
    voice = "\n".join([drafted.voice, *(claim.text for claim in claims if claim.is_voice)])
    return drafted.model_copy(update={"prompt": prompt, "voice": voice})


def keeping(drafted: Character, earlier: Character) -> Character:
    """Aliases, limits and example lines are the owner's to write, so a new draft keeps them."""
    kept = {key: getattr(earlier, key) for key in ("aliases", "limits", "examples")}
    return drafted.model_copy(update={key: value for key, value in kept.items() if value})


def _measured(words: type[_Chinese], habits: Habits, quirks: Quirks) -> Iterator[str]:
    usual, occasions = habits.overall, dict(zip(_OCCASIONS, words.occasions, strict=True))
    yield words.length.format(usual.usual_chars, usual.long_chars, usual.bubbles)
    if habits.group and habits.private and habits.group.usual_chars != habits.private.usual_chars:
        yield words.by_place.format(habits.group.usual_chars, habits.private.usual_chars)
    for share, said in ((usual.full_stops, words.stops), (usual.exclamations, words.exclamations)):
        if share < RARELY or share > _OFTEN:
            yield said[share > _OFTEN]
    if usual.spaces > 0.5:
        yield words.spaces
    if quirks.particles:
        yield words.particles.format(words.comma.join(quirks.particles))
    if quirks.flourishes:
        yield words.flourishes.format(" ".join(quirks.flourishes))
    if quirks.catchphrases:
        yield words.catchphrases.format(
            words.comma.join(map(words.quoted.format, quirks.catchphrases))
        )
    if quirks.faces:
        faces = (face + occasions.get(occasion, "") for face, occasion in quirks.faces)
        yield words.faces.format(quirks.face_share, words.comma.join(faces))
    elif quirks.face_share < 0.02:
        yield words.no_faces
    if quirks.sticker_share:
        yield words.stickers.format(
            quirks.sticker_share, occasions.get(quirks.sticker_occasion, "")
        )
