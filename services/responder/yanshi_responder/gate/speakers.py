"""Takes the twin's own name off the start of a line, and leaves a mimicked speaker alone."""

import re
from collections.abc import Collection

from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.turns import Snapshot

_PREFIX = re.compile(
    r"\s*(?:#\d+ )?(?P<time>\[[\d -]*\d:\d\d\] *)?"
    r"(?P<name>「[^」]+」|【[^】]+】|\[[^\]]+\]"
    r"|[^\s:：，,。！？（(]{1,20}(?: [^\s:：，,。！？（(]{1,20})??)"
    r"(?: ?[（(][^）)]*[）)])? ?[:：](?!//) *"
)
_ROLES = {"本人", "回复", "助手", "分身", "owner", "reply", "assistant", "ai"}
_PRONOUNS = {"你", "我", "you", "me"}
_MENTION = re.compile(r"@([^\s@]{1,32})")


def has_a_prefix(text: str) -> bool:
    """Whether a line starts as if with a speaker's name."""
    names = (_PREFIX.match(line) for line in text.splitlines())
    return any(prefix and not prefix["name"][-1].isdigit() for prefix in names)


def without_speakers(text: str, snapshot: Snapshot, nicknames: Collection[str]) -> str:
    """Takes off the twin's own name, and cuts the rest where the model goes on with the log."""
    if ":" not in text and "：" not in text:
        return text
    lines = text.splitlines()
    members = {line.sender_name.lower() for line in (*snapshot.context, *snapshot.window)}
    labels = {_name(prefix) for line in lines if (prefix := _PREFIX.match(line))}
    own = {name for name in labels if _is_own(name, snapshot, nicknames)}
    # 我：… beside 老板：… acts out a scene.
    if not labels - own - members - _PRONOUNS:
        own |= _PRONOUNS
    kept: list[str] = []
    is_a_log = False
    for line in lines:
        while prefix := _PREFIX.match(line):
            name = _name(prefix)
            if name in own or name in _ROLES:
                is_a_log = True
            elif snapshot.in_owner_chat and name not in members:
                # The owner is told what someone said in another chat.
                break
            elif not (_is_in_log_form(prefix) or (is_a_log and name in members)):
                break
            elif kept or prefix["time"]:
                return "\n".join(kept)
            line = line[prefix.end() :]
        kept.append(line)
    return "\n".join(kept)


def _name(prefix: re.Match[str]) -> str:
    return prefix["name"].strip("「」【】[]@").lower()


def _is_in_log_form(prefix: re.Match[str]) -> bool:
    return bool(prefix["time"]) or prefix["name"].startswith("「")


def _is_own(name: str, snapshot: Snapshot, nicknames: Collection[str]) -> bool:
    """Whether this is the persona's name, or one that the account goes by in the chat."""
    names, persona = set(nicknames), snapshot.persona
    lines = (*snapshot.context, *snapshot.window)
    friends = {line.sender_name for line in lines if line.origin is Origin.OTHER}
    for line in lines:
        called = _MENTION.findall(line.text)
        if line.origin is not Origin.OTHER:
            names.add(line.sender_name)
        elif snapshot.in_group and line.addressed and len(called) == 1:
            names.update(set(called) - friends)
    if persona is not None:
        names.update((persona.name, *persona.aliases))
        introduction = f"(?:你是|你叫|you are ){re.escape(name)}"
        if len(name) > 1 and re.search(introduction, persona.prompt.lower()):
            return True
    return name in {each.lower() for each in names}
