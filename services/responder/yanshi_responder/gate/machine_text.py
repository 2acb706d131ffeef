"""Finds text that only a program writes: tool syntax, a provider's error, JSON and keys."""

import re
from collections.abc import Iterator

from yanshi_responder.gate.flaws import FormFlaw

_LINE_START = r"^[^\w\n]*+"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE | re.MULTILINE)


_NEVER_SAID = {
    FormFlaw.TOOL: _any_of(
        r"<\s*+/?\s*[|｜]\s*\w|[|｜]\s*DSML|\[/?(?:TOOL_CALLS?|INST)\]|^action input:|to=functions",
        r"</?(?:\w+:)?(?:tool_?(?:calls?|use|code|response)|function(?:_calls?)?|invoke)\b",
    ),
    FormFlaw.JSON: _any_of(
        r"""["'](?:tool_calls|arguments|attitude|needs_owner|flaw)["'] ?:""",
        r"""["']action["'] ?: ?["'](?:reply|decline|silence)""",
    ),
    FormFlaw.ERROR: _any_of(
        r"\(request id: ",
        r"\A(?:the |your |this )?(?:request|content|input|output|prompt|response) "
        r"(?:was|has been|is) (?:rejected|blocked|filtered|flagged) (?:because|due to|by|as|for) ",
        r"\A(?:input|output) data may contain inappropriate content",
        r"\A(?:系统检测到)?(?:您的)?(?:输入|生成|请求|输出)(?:或生成)?的?内容(?:可能)?(?:包含|涉及|存在)"
        r"(?:不安全|敏感|违规)",
    ),
    FormFlaw.PROMPT: _any_of(r"（对你说|（可能已发出）| \(to you[,)]|⏎"),
    FormFlaw.SECRET: _any_of(
        r"(?<![a-z0-9/_-])(?:sk-|bearer )[a-z0-9._-]{20,}", r"BEGIN [A-Z ]{0,30}PRIVATE KEY"
    ),
}
_SAID_ONLY_IN_TALK_OF_CODE = {
    FormFlaw.JSON: _any_of(r"""\{\s*["'][^"'\n]+["']\s*:|^[^\S\n]*\[\s*["{]"""),
    FormFlaw.ERROR: _any_of(
        rf"{_LINE_START}(?:[a-z.]{{0,30}}|(?:api|http|server|request) )(?:error|exception)"
        r"(?: code)?\s*[:：\]]",
        rf"{_LINE_START}(?:http )?[45]\d\d "
        r"(?:bad |too many|internal|service|gateway|unauthorized|forbidden)[ -~]*$",
        rf"{_LINE_START}(?:(?:请求|调用|接口|api ?)(?:失败|错误|异常)[:：]"
        r"|(?:服务器?|系统)繁忙，请稍后)",
        r"traceback \(most recent|<!doctype|<html",
    ),
}
_OF_CODE = _any_of(
    r"json|yaml|html|http|(?<![a-z])(?:api|bug|log|sql)(?![a-z])|error|exception|traceback|[{}]",
    r"python|java|config|payload|format|status|returns?\b|(?<![\d.])[45]\d\d(?![\d.元块])",
    r"报错|报什么|报啥|报的|错误|异常|接口|返回|日志|代码|格式|配置|参数|字段|请求|函数|提示|显示|状态码",
)


def is_talk_of_code(heard: str) -> bool:
    """Whether friends speak of software, so that JSON or an error may be the answer they want."""
    return _OF_CODE.search(heard) is not None


def machine_text_in(text: str, *, is_talk_of_code: bool) -> Iterator[FormFlaw]:
    yield from (flaw for flaw, pattern in _NEVER_SAID.items() if pattern.search(text))
    if not is_talk_of_code:
        yield from (flaw for flaw, each in _SAID_ONLY_IN_TALK_OF_CODE.items() if each.search(text))
