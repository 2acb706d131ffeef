"""From a reply's text to the messages that are sent. A model can name only what the chat showed."""

import re

from yanshi_contracts.ingest.messages import Origin, Quote
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.outbox.sends import Bubble, Mention
from yanshi_prompts.transcript import Transcript
from yanshi_runtime.channels import channel

PASS_ON = re.compile(r"[\[【](?:转告|pass on)[\]】]", re.IGNORECASE)
_QUOTE = re.compile(r"[\[【](?:引用|quote) ?#?(\d{1,4}|N)[\]】] *", re.IGNORECASE)
_STICKER = re.compile(r"[\[【](?:表情|sticker) ?(\d{0,4})[\]】]", re.IGNORECASE)


def without_marks(text: str) -> str:
    return _STICKER.sub("", _QUOTE.sub("", PASS_ON.sub("", text))).strip()


def split_bubbles(text: str, snapshot: Snapshot) -> tuple[Bubble, ...]:
    """Returns a bubble for each line. The last bubble of words takes the lines that are left."""
    offered = {str(number): each.id for number, each in enumerate(snapshot.stickers, 1)}
    chosen = [offered[number] for number in _STICKER.findall(text) if number in offered]
    stand_in = channel(snapshot.endpoint).app.sticker_stand_in
    stickers = [Bubble(text=stand_in, sticker=sticker) for sticker in chosen[:1]]
    lines = [line for line in text.splitlines() if without_marks(line)]
    room = snapshot.max_bubbles - len(stickers)
    parts = [[line] for line in lines[: room - 1]] + [lines[room - 1 :]]
    bubbles = [_bubble(part, snapshot) for part in parts if part]
    if bubbles and not bubbles[0].quote and (quote := _quote(text.split("\n")[0], snapshot)):
        # The mark stood on a line of its own.
        bubbles[0] = bubbles[0].model_copy(update={"quote": quote})
    leads = _STICKER.match(text) is not None
    return (*stickers, *bubbles) if leads else (*bubbles, *stickers)


def labelled(bubbles: tuple[Bubble, ...], label: str) -> tuple[Bubble, ...]:
    if not label or not bubbles:
        return bubbles
    first = next((each for each in bubbles if each.sticker is None), None)
    if first is None:
        return (Bubble(text=label), *bubbles)
    marked = first.model_copy(update={"text": label + first.text})
    return tuple(marked if each is first else each for each in bubbles)


def with_footnote(bubbles: tuple[Bubble, ...], note: str, label: str) -> tuple[Bubble, ...]:
    """Puts a note under the last bubble of words, so that a reply stays as many messages."""
    last = next((each for each in reversed(bubbles) if each.sticker is None), None)
    if not note:
        return bubbles
    if last is None:
        return (*bubbles, Bubble(text=label + note))
    noted = last.model_copy(update={"text": f"{last.text}\n{note}"})
    return tuple(noted if each is last else each for each in bubbles)


def _bubble(lines: list[str], snapshot: Snapshot) -> Bubble:
    text = "\n".join(map(without_marks, lines))
    mentions: list[Mention] = []
    if snapshot.in_group and "@" in text:
        text, mentions = _with_mentions(text, snapshot)
    return Bubble(text=text, quote=_quote("".join(lines), snapshot), mentions=tuple(mentions))


def _quote(text: str, snapshot: Snapshot) -> Quote | None:
    mark = _QUOTE.search(text)
    if not (mark and mark[1].isdecimal() and 1 <= int(mark[1]) <= len(snapshot.window)):
        return None
    line = snapshot.window[int(mark[1]) - 1]
    return Quote(id=line.id, sender=line.sender, sender_name=line.sender_name, text=line.text)


def _with_mentions(text: str, snapshot: Snapshot) -> tuple[str, list[Mention]]:
    lines = (*snapshot.context, *snapshot.window)
    transcript = Transcript(snapshot.timezone, snapshot.language)
    transcript.lines(lines)
    members = {
        transcript.name(line.sender): Mention(id=line.sender, name=line.sender_name or line.sender)
        for line in lines
        if line.origin is Origin.OTHER
    }
    if not members:
        return text, []
    names = "|".join(map(re.escape, sorted(members, key=len, reverse=True)))
    call = re.compile(f"(?<![0-9A-Za-z])@「?({names})」?(?![0-9A-Za-z])")
    called = [members[name] for name in dict.fromkeys(call.findall(text))]
    return call.sub(lambda found: f"@{members[found[1]].name}", text), called
