"""What friends call the owner, from the lines that the owner answered."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from yanshi_history.persona.corpus import Turn
from yanshi_history.persona.privacy import looks_private

_MAX_ALIASES = 6
_MAX_NAME_CHARS = 20
_TIMES_FOR_A_STRANGE_NAME = 3
"""A name that shares a character with the owner's own needs to be heard only once."""

_NICKNAME = r"[阿小老][\u4e00-\u9fff]|[\u4e00-\u9fff][哥姐总爷]"
_CALLS = re.compile(
    rf"(?:^|[\s@，,])({_NICKNAME})(?=$|[\s，,？?！!~]|呢|在吗|在不|在么|你|您|啊|呀|来|去|快|帮|要)"
)
_NO_ONES_NAME = re.compile(
    r"[阿小老][姨婆公板师大弟哥姐妹妈爸娘爹铁兄子孩心时家是实样了的说区米事意外总爷]"
    r"|[大二三我你他她哥姐爷帅表堂学师汇][哥姐总爷]"
)


def find(own_name: str, turns: Sequence[Turn], others: Collection[str]) -> tuple[str, ...]:
    """Returns the owner's own name, and the nicknames with which people open a line to the owner.

    Any line that holds an alias addresses the twin, so a name that may be another's is left out.
    """
    cues = (turn.cue[1] for turn in turns if turn.cue and turn.cue[0] == "text")
    heard = Counter(name for cue in cues for name in set(_CALLS.findall(cue)))
    others_characters = set("".join(others))
    found = [own_name] if 1 < len(own_name) <= _MAX_NAME_CHARS and own_name not in others else []
    for name, times in heard.most_common():
        if _NO_ONES_NAME.fullmatch(name) or any(name in other for other in others):
            continue
        telling = name[1] if name[0] in "阿小老" else name[0]
        is_often_heard = times >= _TIMES_FOR_A_STRANGE_NAME and telling not in others_characters
        if telling in own_name or is_often_heard:
            found.append(name)
    return tuple(name for name in dict.fromkeys(found) if not looks_private(name))[:_MAX_ALIASES]
