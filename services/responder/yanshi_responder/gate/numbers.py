"""Finds ID, card and verification numbers."""

import re
from collections.abc import Iterable, Iterator

from yanshi_runtime.text.incoming import normalised

_LINK = re.compile(r"https?://[!-~]+")
_DIGITS = re.compile(r"(?<![0-9A-Za-z])(?<!\d\.)\d(?:[ -]?\d){3,}+[Xx]?")
_GAPS = re.compile(r"(?<=\d)[ -](?=\d)")
_BIRTHDAY = r"\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])"
_ID = re.compile(rf"[1-8]\d{{5}}(?:(?:19|20){_BIRTHDAY}\d{{3}}[\dXx]|{_BIRTHDAY}\d{{3}})")
_CARD = re.compile(r"[3-69]\d{14,18}|[3-69]\d{3}(?:[ -]\d{3,7}){2,4}(?:[ -]\d{1,2})?")
_CARD_DIGITS = range(15, 20)
_SOCIAL_SECURITY = re.compile(r"\d{3}-\d\d-\d{4}")
_CODE_NAME = (
    r"验证码|校验码|动态码|安全码|授权码|密码|口令"
    r"|(?<![a-z])(?:(?:verification|security|login|sms|door|2fa) code"
    r"|pass(?:code|word)|otp|pin|cvv)(?![a-z])"
)
_NAMES_A_CODE = re.compile(_CODE_NAME, re.IGNORECASE)
_BEFORE_A_CODE = re.compile(
    rf"(?:{_CODE_NAME})(?:[\s:,是为就的好像应该“\"「【]|is){{0,6}}$", re.IGNORECASE
)
_AFTER_A_CODE = re.compile(rf" ?(?:就?是|is )[^\d\n]{{0,8}}(?:{_CODE_NAME})", re.IGNORECASE)
_CODE_DIGITS = range(4, 9)
_USUAL_CODE_DIGITS = 6
_NEAR_CHARS = 30


def tells_a_private_number(text: str, heard: str, known: Iterable[str]) -> bool:
    """Whether the text holds such a number that stands in none of the `known` texts."""
    numbers = set(_private_numbers(text, heard))
    if not numbers:
        return False
    public = _GAPS.sub("", normalised("\n".join(known))).upper()
    return any(not re.search(rf"(?<!\d){number}(?!\d)", public) for number in numbers)


def _private_numbers(text: str, heard: str) -> Iterator[str]:
    text = _LINK.sub(" ", normalised(text))
    for found in _DIGITS.finditer(text):
        number = _GAPS.sub("", found[0]).upper()
        # 6666666666666666 is applause.
        is_card = len(number) in _CARD_DIGITS and len(set(number)) > 1 and _CARD.fullmatch(found[0])
        is_id = _ID.fullmatch(number) or _SOCIAL_SECURITY.fullmatch(found[0])
        if is_card or is_id or (len(number) in _CODE_DIGITS and _is_a_code(found, number, heard)):
            yield number


def _is_a_code(found: re.Match[str], number: str, heard: str) -> bool:
    """Whether the reply calls these digits a code, or answers with them a friend who named one."""
    text = found.string
    before = text[max(0, found.start() - _NEAR_CHARS) : found.start()]
    if _BEFORE_A_CODE.search(before) or _AFTER_A_CODE.match(text, found.end()):
        return True
    is_the_answer = len(number) == _USUAL_CODE_DIGITS or found[0] == text.strip()
    return is_the_answer and len(set(number)) > 1 and _NAMES_A_CODE.search(heard) is not None
