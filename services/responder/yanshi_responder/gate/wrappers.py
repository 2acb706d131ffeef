"""Takes a reply out of what models put around one: reasoning, tags, tokens, JSON and escapes."""

import json
import re

from yanshi_runtime.models.completions import without_reasoning
from yanshi_runtime.text.incoming import clean

_THINKING = (
    r"思考过程|思考内容|深度思考|思维链|推理过程|内心独白|思考"
    r"|(?:thinking|thought|reasoning)(?: process)?|thoughts|chain of thought"
)
_MAYBE_THINKING = r"分析过程|分析|推理|思路|想法|内心|心想|analysis|plan|reflection|scratchpad"
_REPLYING = (
    r"(?:最终|正式|我的)?(?:回复|回答|答复|输出)(?:内容)?"
    r"|(?:final |my )?(?:response|answer|reply|output)"
)


def _heading(words: str) -> re.Pattern[str]:
    """Returns a pattern for these words as a heading, in bold or brackets, or before a colon."""
    forms = (
        rf"#{{1,6}} ?\*{{0,2}}(?:{words})\*{{0,2}} ?(?:[:：]|$)",
        rf"\*{{1,2}}(?:{words})(?:[:：]|\.{{3}}|…)?\*{{1,2}}(?:[:：]|$|(?<=[:：]\*\*))",
        rf"【(?:{words})】[:：]?",
        rf"\[(?:{words})\](?:[:：]|$(?=\n))",
        rf"(?:{words})(?: ?[:：]|\.{{3}}$(?=\n))",
    )
    return re.compile(rf"^[ >]{{0,3}}(?:{'|'.join(forms)})", re.IGNORECASE | re.MULTILINE)


_THINKING_HEADING = _heading(_THINKING)
_MAYBE_THINKING_HEADING = _heading(_MAYBE_THINKING)
_REPLY_HEADING = _heading(_REPLYING)
_ASIDE = re.compile(rf"\A[（(](?:{_THINKING}|内心|心想)[:：][^）)]*[）)]", re.IGNORECASE)
_THINKING_TAG = rf"(?:{_THINKING}|{_MAYBE_THINKING}|inner_?(?:monologue|thoughts?)|details)"
_THINKING_END = re.compile(rf"</{_THINKING_TAG}>|<\|end_of_thought\|>", re.IGNORECASE)
_THINKING_START = re.compile(rf"<{_THINKING_TAG}>|<\|begin_of_thought\|>", re.IGNORECASE)

_REPLY_TAG = r"(?:(?:final_?)?(?:answer|response|reply)|final|output|result|message|msg|回复|回答)"
_OPENING = re.compile(
    rf"<{_REPLY_TAG}>|<[|｜](?:begin_of_(?:box|solution|text)|assistant|startoftext)[|｜]>"
    r"|(?:<\|im_start\|>|<start_of_turn>) ?(?:assistant|model)|\A<s>",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    rf"</{_REPLY_TAG}>|</s>|<eos>|<end_of_turn>|\[EOS\]"
    r"|<[|｜](?:end_of_(?:box|solution|text|turn)|im_end|endoftext|eot_id|eot|end|return|user"
    r"|end▁of▁sentence)[|｜]>",
    re.IGNORECASE,
)
_BOXED = re.compile(r"\${0,2}\\boxed\{(?:\\text\{([^{}]*)\}|([^{}]*))\}\${0,2}")

_REPLY_KEYS = ("reply", "response", "answer", "回复")
_VAGUER_KEYS = ("content", "text", "message")
_WRITTEN_BREAK = re.compile(r"\\{1,2}r\\{1,2}n|\\{1,2}n|<br ?/?>")
_SPEAKS_OF_ESCAPES = re.compile(
    r"换行|转义|正则|newline|line break|escape|(?<![a-z])[a-z]:\\|[(=] ?[\"']", re.IGNORECASE
)
_ESCAPED_CHARACTERS = re.compile(r"(?:\\u[0-9a-fA-F]{4}){2,}")

_ALWAYS_A_MARKER = (
    r"no[_-](?:reply|response|answer|message)|noreply|heartbeat_ok|do_not_(?:reply|respond)"
)
_A_MARKER_ALONE = (
    r"no (?:reply|response)(?: needed| required)?|不回复|无需回复|不作回复|不予回复|无回复"
)
_A_MARKER_IN_BRACKETS = (
    r"none|null|nil|empty|blank|silent|silence|skip|pass|ignored?|n/a|no (?:answer|message|output)"
    r"|(?:stays?|remains?) silent|(?:保持)?沉默|静默|已读不回|不回|不说话|不发言"
    r"|跳过|忽略|无内容|无|空"
    r"|(?:选择|暂|暂时|本轮|这条)?(?:不|不用|不需要|不必|无需|无须|没有)(?:回复|回应|回答)(?:消息)?"
)
_MARKER = re.compile(
    rf"[\W_]{{0,4}}(?:{_A_MARKER_ALONE}"
    rf"|(?-i:None|null|NULL|undefined|SKIP|SILENT|SILENCE))[\W_]{{0,4}}"
    rf"|[*_]{{0,2}}[<\[(（【{{]{{1,2}}[|/ ]?(?:{_A_MARKER_IN_BRACKETS})"
    rf"[|/ .。]{{0,2}}[>\])）】}}]{{1,2}}[*_.。]{{0,2}}",
    re.IGNORECASE,
)
_MARKER_ANYWHERE = re.compile(rf"(?<![\w@.-])(?:{_ALWAYS_A_MARKER})(?![\w@-])", re.I | re.ASCII)


def without_thoughts(text: str) -> str:
    """Returns what follows any reasoning. It is empty if no reply is marked off from that."""
    text = _THINKING_END.split(without_reasoning(text))[-1]
    text = _ASIDE.sub("", _THINKING_START.split(text)[0].strip())
    thought = _THINKING_HEADING.search(text)
    if start := thought or _MAYBE_THINKING_HEADING.search(text):
        replies = list(_REPLY_HEADING.finditer(text, start.end()))
        if replies:
            return without_thoughts(text[replies[-1].end() :])
        if thought and not _OPENING.search(text, thought.end()):
            return ""
    return text


def without_tags(text: str, heard: str) -> str:
    """Returns what stands inside a reply's tags or tokens, unless a friend named the tag."""
    if heading := _REPLY_HEADING.match(text):
        is_marked_up = heading[0].lstrip().startswith(("#", "*", "【", "["))
        text = text[heading.end() :] if is_marked_up else text
    openings = [found for found in _OPENING.finditer(text) if found[0] not in heard]
    if openings:
        text = text[openings[-1].end() :]
    if closing := next((found for found in _CLOSING.finditer(text) if found[0] not in heard), None):
        text = text[: closing.start()]
    if boxed := _BOXED.fullmatch(text.strip()):
        return boxed[1] or boxed[2] or ""
    return text


def without_json(text: str, *, is_talk_of_code: bool) -> str:
    """Returns the words inside `{"reply": "…"}` or `["…"]`. Any other JSON stays as it is."""
    if not text.startswith(("{", "```", '"', '["')):
        return text
    try:
        value = json.loads(text.strip("`").removeprefix("json"))
    except (ValueError, RecursionError):
        return text
    if isinstance(value, dict):
        keys = _REPLY_KEYS if is_talk_of_code else _REPLY_KEYS + _VAGUER_KEYS
        value = next((value[key] for key in keys if key in value), None)
    elif is_talk_of_code:
        return text
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = "\n".join(value)
    return without_thoughts(clean(value)) if isinstance(value, str) else text


def without_escapes(text: str, heard: str) -> str:
    """Turns a written-out line break into a real one, unless escapes are what the talk is of."""
    if not ("\\" in text or "<br" in text) or "\\" in heard or "<br" in heard:
        return text
    if _SPEAKS_OF_ESCAPES.search(f"{heard}\n{text}"):
        return text
    text = _ESCAPED_CHARACTERS.sub(lambda found: clean(json.loads(f'"{found[0]}"')), text)
    return _WRITTEN_BREAK.sub("\n", text)


def is_marker_for_no_reply(text: str, heard: str, *, is_talk_of_code: bool) -> bool:
    """Whether the model wrote a sign such as `NO_REPLY` or `（不回复）` in place of a reply."""
    if found := _MARKER_ANYWHERE.search(text):
        return found[0].lower() not in heard.lower()
    is_a_value = is_talk_of_code and text in ("None", "null", "NULL", "undefined")
    return _MARKER.fullmatch(text) is not None and not is_a_value
