"""Where drafts, silences and unsent bubbles stand in a conversation."""

from datetime import UTC, datetime, timedelta

import pytest

from yanshi_console.pages.chats.entries import arrange_entries
from yanshi_contracts.ingest.browsing import Conversation
from yanshi_contracts.ingest.messages import ListedMessage
from yanshi_contracts.judge.turns import Run
from yanshi_contracts.outbox.sends import Send, SendState

START = datetime(2026, 1, 1, tzinfo=UTC)
ORIGINS = {"f": "other", "o": "owner", "t": "twin"}


def arranged(script):
    """`f1*` is a friend's line at hour 1, drafted for. `?` marks one whose reply is unknown."""
    lines, runs, sends = [], [], []
    for word in script.split():
        id = word.rstrip("*?")
        at = START + timedelta(hours=int(id[1:]))
        lines.append(
            ListedMessage(id=id, chat="c", sender="s", text=id, at=at, origin=ORIGINS[id[0]])
        )
        if id != word:
            runs.append(Run.model_construct(id=word, messages=(id,), opened_at=at))
        if word.endswith("?"):
            sends.append(Send.model_construct(id="s", run=word, state="unknown", message=None))
    conversation = Conversation(items=lines, has_earlier=False, has_later=False, mark="0")
    drafts = {run.id: ["草稿"] for run in runs if run.id.endswith("*")}
    told = {
        "message": lambda entry: entry.message.id,
        "run": lambda entry: entry.sends[0].state,
        "draft": lambda entry: f"[{' '.join([entry.run.id, *(m.id for m in entry.answers)])}]",
    }
    return " ".join(
        told[entry.kind](entry) for entry in arrange_entries(conversation, runs, sends, drafts)
    )


CASES = {
    "answered in two lines": ("f1* o2 o3 f4 o5", "f1 [f1* o2 o3] f4 o5"),
    "the later draft gets the answer": ("f1* f2* o3", "f1 [f1*] f2 [f2* o3]"),
    "others spoke first": ("f1* f2 o3", "f1 f2 [f1* o3]"),
    "the next day is new talk": ("f1* o20", "f1 [f1*] o20"),
    "the twin's approved line answered it": ("f1* t2 o3", "f1 [f1*] t2 o3"),
    "a bubble that is not in the archive": ("f1? f2", "f1 unknown f2"),
}


@pytest.mark.parametrize(("script", "expected"), CASES.values(), ids=CASES)
def test_each_thing_stands_where_it_happened(script, expected):
    assert arranged(script) == expected


def test_a_reply_stands_before_a_later_line_of_its_second():
    def line(id, origin, at):
        return ListedMessage(id=id, chat="c", sender="s", text=id, at=at, origin=origin)

    reply = line("reply", "twin", START + timedelta(milliseconds=400))
    lines = [line("asked", "other", START), line("later", "other", START), reply]
    run = Run.model_construct(id="r", messages=("asked",), opened_at=START)
    send = Send.model_construct(id="s", run="r", state=SendState.SENT, message="reply")
    conversation = Conversation(items=lines, has_earlier=False, has_later=False, mark="0")
    entries = arrange_entries(conversation, [run], [send], {})
    assert [entry.message.id for entry in entries] == ["asked", "reply", "later"]
