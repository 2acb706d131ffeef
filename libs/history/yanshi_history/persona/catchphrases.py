"""The owner's catchphrases, and which chats may hear each."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from yanshi_contracts.judge.likeness.habits import MAX_CHATS, MAX_SAYINGS, Saying
from yanshi_history import phrases
from yanshi_history.persona.corpus import Turn
from yanshi_history.persona.habits import texts_of
from yanshi_history.persona.privacy import looks_private

_MAX_EVERYWHERE = 10
_ONE_CHATS_SAYING_BYTES = 12
_FORM_OF_ADDRESS = re.compile(
    r"[妈爸爹娘哥姐弟妹叔姨舅姑婶伯爷奶姥嫂]|老[婆公板师大]|媳妇|宝[贝宝]|亲爱的|儿子|闺女|领导|总$"
    r"|\b(?:mum|mom|dad|honey|babe|darling|boss|sir)\b",
    re.IGNORECASE,
)


class Catchphrases(NamedTuple):
    everywhere: list[str]
    local: tuple[Saying, ...]


def find(turns: Sequence[Turn], names: set[str], circles: Mapping[str, str]) -> Catchphrases:
    """A phrase stays where it was said if that is one circle, or if it addresses someone.

    `names` are the pieces of people's names, and `circles` gives each chat's circle.
    """
    said_in: dict[str, Counter[str]] = {}
    for turn in turns:
        for text in turn.texts:
            said_in.setdefault(phrases.saying(text), Counter())[turn.chat] += 1
    is_one_chat = len({turn.chat for turn in turns}) == 1
    everywhere, local = [], []
    for text, _ in phrases.catchphrases(texts_of(turns), 60, at_least=3):
        chats = [chat for chat, _ in said_in[text].most_common()]
        is_short = len(text.encode()) <= _ONE_CHATS_SAYING_BYTES
        if len(chats) == 1 and not (is_one_chat and is_short):
            continue
        if looks_private(text) or phrases.holds_a_name(text, names):
            continue
        its_circles = sorted({circles[chat] for chat in chats if chat in circles})
        in_one_circle = len(its_circles) == 1 and all(chat in circles for chat in chats)
        if in_one_circle or _FORM_OF_ADDRESS.search(text):
            chats, its_circles = chats[:MAX_CHATS], its_circles[:MAX_CHATS]
            local.append(Saying(text=text, chats=tuple(chats), circles=tuple(its_circles)))
        else:
            everywhere.append(text)
    return Catchphrases(everywhere[:_MAX_EVERYWHERE], tuple(local[:MAX_SAYINGS]))
