"""Sorts a provider's error by its body as well as its status, since they disagree on statuses."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from yanshi_contracts.common.model_calls import ModelFailure
from yanshi_runtime.errors import BadInput
from yanshi_runtime.text.incoming import parse_json

_MAX_ERROR_BYTES = 2**16
# Other fields may echo the prompt, and a field's own name says nothing.
_TELLING_FIELDS = {
    *("error", "message", "msg", "detail", "raw", "reason"),
    *("code", "type", "param", "status", "status_code", "status_msg"),
}
_CODE = re.compile(r"^(\d{3,5})$|\((\d{4})\)", re.MULTILINE)
_ABOUT_TOOLS = re.compile(r"tool|function.?(?:call|name)")
_FROM_DASHSCOPE = re.compile(rb'aliyun|alibabacloud|"request_id"|Allocated quota')


@dataclass(frozen=True)
class _Sign:
    words: str
    codes: str


# Codes below 1100 and in the 2000s are MiniMax's, 1100 to 1399 GLM's, and 30001 SiliconFlow's.
_SIGNS = {
    ModelFailure.NO_MONEY: _Sign(
        r"insufficient.(?:user.)?(?:quota|balance|credits)|balance is insufficient|arrearage"
        r"|overdue|exceeded_current_quota|billing_hard_limit|freetieronly|free allocated quota"
        r"|setlimitexceeded|accountquotaexceeded|余额不足|额度不足|欠费",
        "1008 1028 1030 2056 1113 1304 1308 1309 1310 1314 1316 1317 1318 1319 1320 1321 30001",
    ),
    ModelFailure.FILTERED: _Sign(
        r"content exists risk|data_?inspection_?failed|content_filter|invalid_prompt|moderation"
        r"|flagged|prompt_blocked|(?<!case.)(?<!in)sensitive",
        "1026 1027 1042 1301",
    ),
    ModelFailure.TOO_LONG: _Sign(
        r"context.(?:length|window|size)|range of input length|model token limit"
        r"|token length too long|prompt is too long|exceeds the maximum number of tokens"
        r"|more than max tokens allowed|exceed max message tokens",
        "1261",
    ),
    ModelFailure.BAD_SETTINGS: _Sign(
        r"invalid.api.key|model_not_found",
        "1004 2013 2049 2061 2068 1110 1111 1112 1121 1210 1211 1220 1311 1313 1315",
    ),
}


@dataclass(frozen=True)
class ProviderError:
    trouble: ModelFailure
    blames_tools: bool
    blames_reasoning: bool


def read_error(status: int, body: bytes, *, may_retry: bool) -> ProviderError:
    words = _words_in(body[:_MAX_ERROR_BYTES])
    codes = [alone or in_brackets for alone, in_brackets in _CODE.findall(words)]
    if status == 200:
        # OpenRouter gives the real status as the code.
        status = next((int(code) for code in codes if 400 <= int(code) < 600), status)
    if status == 429 and _FROM_DASHSCOPE.search(body[:_MAX_ERROR_BYTES]):
        # There it is the limit on tokens a minute. Debt is `Arrearage`.
        words = words.replace("insufficient_quota", "")
    if status == 402 and not may_retry:
        trouble = ModelFailure.NO_MONEY
    elif status == 413:
        trouble = ModelFailure.TOO_LONG
    else:
        trouble = trouble_named_in(words, codes) or _trouble_of(status)
    is_server_error = trouble is ModelFailure.BUSY and status == 500
    could_be_tools = trouble is ModelFailure.BAD_SETTINGS or is_server_error
    return ProviderError(
        trouble,
        blames_tools=could_be_tools and status != 401 and _ABOUT_TOOLS.search(words) is not None,
        blames_reasoning="reasoning_effort" in words,
    )


def trouble_named_in(words: str, codes: list[str]) -> ModelFailure | None:
    for trouble, sign in _SIGNS.items():
        if re.search(sign.words, words) or not set(codes).isdisjoint(sign.codes.split()):
            return trouble
    return None


def _trouble_of(status: int) -> ModelFailure:
    if status in (421, 451):
        return ModelFailure.FILTERED
    is_busy = status in (200, 402, 408, 409, 429) or status >= 500
    return ModelFailure.BUSY if is_busy else ModelFailure.BAD_SETTINGS


def _words_in(body: bytes) -> str:
    """Returns what the error says in lower case, with each field's value on a line of its own."""
    with suppress(BadInput):
        return "\n".join(_values(parse_json(body), "error")).lower()
    return body.decode(errors="replace").lower()


def _values(value: object, field: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if name not in ("input", "messages"):
                yield from _values(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, field)
    elif value is True and field.endswith("_sensitive"):
        yield field
    elif field in _TELLING_FIELDS:
        yield str(value)
