"""What must not get into a persona, which every chat that uses it can hear."""

import re
from collections.abc import Collection

from yanshi_history import phrases
from yanshi_runtime.channels import person_prefixes
from yanshi_runtime.text.incoming import normalised

_DETAILS = re.compile(
    r"\d(?:[ -]?\d){4,}|\S@\S{1,64}\.\w|https?://|www\."
    r"|(?<![\w!#$%*])(?=[a-z_!#$%*]*\d)(?=[\d_!#$%*]*[a-z])[\w!#$%*]{6}"
    r"|[零〇一二三四五六七八九幺]{6,}"
    r"|住在|确诊"
    r"|[\d一二三四五六七八九十] ?(?:号楼|栋|幢|单元|室)"
    r"|[路街巷弄道] ?[\d一二三四五六七八九十百]+ ?号"
    r"|\b(?:diagnosed|lives? (?:at|in|on))\b"
    r"|\d \w+ (?:street|st|road|rd|avenue|ave|lane|drive)\b",
    re.IGNORECASE | re.ASCII,
)
_SUBJECTS = re.compile(
    r"密码|口令|验证码|身份证|护照|卡号|账号|帐号|门禁|地址|住址|小区|公寓|工资|月薪|病历"
    r"|\b(?:password|passcode|pwd|pin|ssn|passport|address|salary)\b",
    re.IGNORECASE | re.ASCII,
)
_MAX_NAME_CHARACTERS = 3
_MAX_NAME_WORDS = 2
_NO_NAMES = {"you", "the", "and", "朋友"}


def pieces_of_real_names(names: Collection[str]) -> set[str]:
    """Many nicknames are whole phrases, and their words would rule out any sentence."""
    runs = [run for name in names for run in phrases.HAN.findall(name)]
    latin = [phrases.HAN.sub(" ", name) for name in names]
    short = [run for run in runs if len(run) <= _MAX_NAME_CHARACTERS]
    short += [words for words in latin if len(words.split()) <= _MAX_NAME_WORDS]
    return phrases.name_pieces(short) - _NO_NAMES


def looks_private(text: str) -> bool:
    """Numbers, addresses, passwords and the like. It errs toward yes: one line is no loss."""
    return gives_private_details(text) or _SUBJECTS.search(normalised(text)) is not None


def gives_private_details(text: str) -> bool:
    """Whether a text holds a number or an address, and does not merely name such a subject."""
    plain = normalised(text)
    has_an_id = any(prefix in plain.lower() for prefix in person_prefixes())
    return has_an_id or _DETAILS.search(plain) is not None
