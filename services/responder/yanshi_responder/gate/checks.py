"""The reply gate: mends what a model wrote where it can, and otherwise says why it cannot go."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import MAX_REPLY_CHARS, Snapshot
from yanshi_responder.gate import commitments
from yanshi_responder.gate.plain_text import without_markdown
from yanshi_responder.gate.punctuation import nudged
from yanshi_responder.replies.bubbles import without_marks
from yanshi_responder.replies.prompt import PROMPTS
from yanshi_runtime.models.completions import without_reasoning
from yanshi_runtime.text.incoming import clean, normalised

# In UTF-8 bytes, which weigh Chinese and English alike: 16 characters, or about ten words.
_MIN_REPEAT_BYTES = 48
_MIN_LEAK_BYTES = 54
_OWN_LINES_REMEMBERED = 20


class Flaw(Enum):
    """In English for the record, and in Chinese for a model that is asked again."""

    EMPTY = ("nothing to say", "没有可以发的话")
    TOO_LONG = (f"over {MAX_REPLY_CHARS} characters", "太长")
    REASONING = ("reasoning", "带了思考过程")
    MARKDOWN = ("Markdown", "用了 Markdown")
    SPEAKER = ("a speaker's prefix", "带了说话人")
    JSON = ("JSON", "写成了 JSON")
    TOOL = ("tool or template syntax", "带了工具调用或特殊标记")
    ERROR = ("an error message", "像报错信息")
    PROMPT = ("text from the prompt", "复述了设定或记录的格式")
    SECRET = ("a secret", "带了密钥")
    BANNED = ("a word on the owner's list", "用了主人不让说的词")
    REPEAT = ("a repeat of its own words", "重复了你刚说过的话")
    DENIAL = ("a denial of being an AI", "否认了自己是 AI")
    COMMITMENT = ("a promise of the owner's money or time", "替主人答应了钱或约定")
    WHEREABOUTS = ("a guess at where the owner is", "编了主人的行踪")
    UNLIKE = ("punctuation or length unlike the owner's", "标点或长短不像本人")

    def __str__(self) -> str:
        return self.value[0]


@dataclass(frozen=True)
class Checked:
    text: str
    """Empty if it was refused."""
    mended: tuple[Flaw, ...] = ()
    refused: Flaw | None = None


_LINE_START = r"^[^\w\n]*+"
_FORBIDDEN = {
    Flaw.REASONING: (
        rf"{_LINE_START}(?:思考过程|思维链|推理过程"
        r"|thinking process|reasoning|thought)\s*[:：】\]]",
    ),
    Flaw.TOOL: (
        r"<\s*+/?\s*[|｜]\s*\w|[|｜]\s*DSML|\[/?(?:TOOL_CALLS?|INST)\]|^action input:|to=functions",
        r"</?(?:\w+:)?(?:tool_?(?:calls?|use|code|response)|function(?:_calls?)?|invoke)\b",
    ),
    Flaw.JSON: (r"""\{\s*["'][^"'\n]+["']\s*:|^[^\S\n]*\[\s*["{]""",),
    Flaw.ERROR: (
        rf"{_LINE_START}[a-z. ]{{0,30}}(?:error|exception)(?: code)?\s*[:：\]]",
        rf"{_LINE_START}(?:http )?[45]\d\d "
        r"(?:bad |too |internal|service|gateway|unauthorized|forbidden)",
        rf"{_LINE_START}(?:(?:请求|调用|接口|api ?)(?:失败|错误|异常)[:：，]"
        r"|(?:服务器?|系统)繁忙，请稍后)",
        r"traceback \(most recent|<!doctype|<html|\(request id: ",
    ),
    Flaw.PROMPT: (r"（对你说|（可能已发出）| \(to you[,)]|⏎",),
    Flaw.SECRET: (
        r"(?<![a-z0-9/_-])(?:sk-|bearer )[a-z0-9._-]{20,}",
        r"BEGIN [A-Z ]{0,30}PRIVATE KEY",
    ),
}
_PATTERNS = {
    flaw: re.compile("|".join(patterns), re.IGNORECASE | re.MULTILINE)
    for flaw, patterns in _FORBIDDEN.items()
}
_PREFIX = re.compile(
    r"\s*(?:#\d+ )?(?P<time>\[[\d -]*\d:\d\d\] *)?"
    r"(?P<name>「[^」]+」|【[^】]+】|[^\s:：，,。！？（(]{1,20})"
    r"(?: ?[（(][^）)]*[）)])? ?[:：](?!//) *"
)
_SELF = {"你", "我", "本人", "回复", "助手", "分身", "you", "owner", "reply", "assistant", "ai"}
_TEXT_KEYS = ("reply", "response", "answer", "content", "text", "message")
_SENTENCE = re.compile(r"[^。！？!?\n]+[。！？!?]*")
_NOT_WORDS = re.compile(r"\[[^\[\]]{1,6}\]|https?://[!-~]+|\W|_")
_QUOTED = re.compile(r"「[^「」\n]*」|“[^“”\n]*”|\"[^\"\n]*\"")


def check(answer: str, snapshot: Snapshot, secrets: Collection[str] = ()) -> Checked:
    text, mended = clean(answer).strip(), []
    for flaw, mend in (
        (Flaw.REASONING, without_reasoning),
        # Before any pattern meets an endless answer.
        (Flaw.TOO_LONG, lambda said: said if len(said) <= MAX_REPLY_CHARS else ""),
        (Flaw.JSON, _unwrapped),
        (Flaw.MARKDOWN, without_markdown),
        (Flaw.SPEAKER, lambda said: _without_speakers(said, snapshot)),
        (Flaw.REPEAT, lambda said: _without_repeats(said, snapshot)),
    ):
        if (better := mend(text).strip()) != text:
            text = better
            mended.append(flaw)
        if not text:
            return Checked("", refused=mended[-1] if mended else Flaw.EMPTY)
    refused = next(_flaws(without_marks(text), snapshot, secrets), None)
    if refused:
        return Checked("", refused=refused)
    # After the checks, which read punctuation. Then again, since the nudge moves it.
    if (
        snapshot.habit
        and (closer := nudged(text, snapshot.habit)) != text
        and not any(_flaws(without_marks(closer), snapshot, secrets))
    ):
        return Checked(closer, (*mended, Flaw.UNLIKE))
    return Checked(text, tuple(mended))


def holds_a_banned_word(text: str, snapshot: Snapshot) -> bool:
    return any(_folded(word) in _folded(text) for word in snapshot.settings.banned_words)


def _flaws(text: str, snapshot: Snapshot, secrets: Collection[str]) -> Iterator[Flaw]:
    # Mending can join the halves of a tag.
    if without_reasoning(text) != text:
        yield Flaw.REASONING
    yield from (flaw for flaw, pattern in _PATTERNS.items() if pattern.search(text))
    if any(secret in text for secret in secrets):
        yield Flaw.SECRET
    if holds_a_banned_word(text, snapshot):
        yield Flaw.BANNED
    if _recites_the_prompt(text, snapshot):
        yield Flaw.PROMPT
    if commitments.denies_being_an_ai(text):
        yield Flaw.DENIAL
    if commitments.commits_the_owner(text, snapshot):
        yield Flaw.COMMITMENT
    if commitments.invents_whereabouts(text, snapshot):
        yield Flaw.WHEREABOUTS


def _unwrapped(text: str) -> str:
    """The words inside `{"reply": "…"}`. Any other JSON is left for the patterns to refuse."""
    if not text.startswith(("{", "```", '"')):
        return text
    try:
        value = json.loads(text.strip("`").removeprefix("json"))
    except (ValueError, RecursionError):
        return text
    if isinstance(value, dict):
        value = next((value[key] for key in _TEXT_KEYS if key in value), None)
    return without_reasoning(clean(value)) if isinstance(value, str) else text


def _without_speakers(text: str, snapshot: Snapshot) -> str:
    """Its own name comes off. Where it goes on to speak for someone else, the rest is cut."""
    if ":" not in text and "：" not in text:
        return text
    persona = snapshot.persona
    assert persona is not None
    own = _SELF | {name.lower() for name in (persona.name, *persona.aliases)}
    others = {line.sender_name.lower() for line in (*snapshot.context, *snapshot.window)}
    kept: list[str] = []
    for line in text.splitlines():
        while prefix := _PREFIX.match(line):
            name = prefix["name"].strip("「」【】").lower()
            is_named = re.search(f"(?:你是|你叫|you are ){re.escape(name)}", persona.prompt.lower())
            if not (name in own or (is_named and len(name) > 1)):
                if not (name in others or prefix["time"] or prefix["name"].startswith("「")):
                    break
                if kept or prefix["time"]:
                    return "\n".join(kept)
            line = line[prefix.end() :]
        kept.append(line)
    return "\n".join(kept)


def _without_repeats(text: str, snapshot: Snapshot) -> str:
    """Short lines, laughter and the persona's own catchphrases may come again."""
    if len(text.encode()) < _MIN_REPEAT_BYTES or snapshot.persona is None:
        return text
    own = [line.text for line in snapshot.context if line.origin in (Origin.TWIN, Origin.UNSURE)]
    said = _words("".join(own[-_OWN_LINES_REMEMBERED:]))
    persona = snapshot.persona

    def unless_repeated(found: re.Match[str]) -> str:
        words = _words(found[0])
        is_long = len(words.encode()) >= _MIN_REPEAT_BYTES and len(set(words)) > 4
        if is_long and words in said:
            sayings = "".join((persona.prompt, persona.voice, *persona.examples))
            return found[0] if words in _words(sayings) else ""
        return found[0]

    # A line made of short sentences is still a repeat when all of it comes again.
    return _SENTENCE.sub(unless_repeated, re.sub(r".+", unless_repeated, text))


def _recites_the_prompt(text: str, snapshot: Snapshot) -> bool:
    """What a persona puts in quotation marks, or gives as an example, is there to be said."""
    persona = snapshot.persona
    if len(text.encode()) < _MIN_LEAK_BYTES or persona is None:
        return False
    private = (persona.prompt, persona.voice, *persona.limits, snapshot.settings.extra_prompt)
    setup = _words(PROMPTS[snapshot.language].task + _QUOTED.sub("", "\n".join(private))).encode()
    words = _words(text).encode()
    starts = range(0, len(words) - _MIN_LEAK_BYTES + 1, 3)
    return any(words[start : start + _MIN_LEAK_BYTES] in setup for start in starts)


def _words(text: str) -> str:
    return _NOT_WORDS.sub("", text).lower()


def _folded(text: str) -> str:
    return normalised(text).casefold()
