"""No text of the console lacks a language, and no template needs a looser CSP."""

import re
from string import Formatter

import pytest
from jinja2 import nodes

from yanshi_console.pages.audit.changes import KNOWN_CALLS
from yanshi_console.site.rendering import templates
from yanshi_console.site.words import PAGES, code_of, preferred, say
from yanshi_contracts.common.words import texts_of
from yanshi_contracts.judge.chats import Mode
from yanshi_contracts.judge.turns import Verdict
from yanshi_contracts.memory import memories
from yanshi_contracts.outbox.sends import SendState
from yanshi_contracts.responder.diary import Topic
from yanshi_contracts.responder.tools import ActionState
from yanshi_judge.verdicts.guards import Guard

SOURCES = {
    file.relative_to(PAGES.parent).as_posix(): file.read_text(encoding="utf-8")
    for pattern in ("*.html", "*.py")
    for file in PAGES.parent.rglob(pattern)
}


def test_every_text_has_both_languages_with_the_same_blanks():
    for key, texts in texts_of("console").items():
        assert isinstance(texts, list) and len(texts) in (2, 3) and all(texts), key
        blanks = [
            {name.partition(".")[0] for _, name, _, _ in Formatter().parse(text) if name}
            for text in texts
        ]
        assert blanks[0] == blanks[-1] >= blanks[1], key


def test_every_key_that_is_used_exists():
    used = {
        key
        for source in SOURCES.values()
        for key in re.findall(r"""(?:\bt|\.done)\(\s*["']([\w.]+)["']\s*[,)]""", source)
    }
    named = {
        "mode": Mode,
        "mode_means": Mode,
        "verdict": Verdict,
        "send": SendState,
        "send_means": SendState,
        "guard": Guard,
        "tools.state": ActionState,
        "people.kind": memories.Kind,
        "people.state": memories.State,
        "people.subject": memories.Subject,
        "diary.topic": Topic,
        "audit.call": KNOWN_CALLS,
    }
    used |= {f"{prefix}.{value}" for prefix, values in named.items() for value in values}

    assert {key for key in used if not code_of(key)} == set()


def test_templates_hold_no_words_of_their_own_and_nothing_inline():
    for name, source in SOURCES.items():
        if name.endswith(".html"):
            parts = templates().parse(source).find_all(nodes.TemplateData)
            markup = " ".join(part.data for part in parts)
            text = re.sub(r"<(code|pre)\b.*?</\1>|<[^>]*>|&\w+;", "", markup, flags=re.DOTALL)
            assert re.findall(r"[A-Za-z]{3,}|[\u4e00-\u9fff]+", text) == [], name
            assert not re.search(r"<style|\s(style|on[a-z]+)=|<script(?![^>]*src=)", markup), name
            assert not re.search(r"\|\s*safe\b|autoescape", source), name


@pytest.mark.parametrize(
    ("header", "language"),
    [("zh-CN,zh;q=0.9,en;q=0.8", "zh"), ("de,en-GB,zh", "en"), ("ja,zh-TW", "zh"), ("", "en")],
)
def test_the_browser_chooses_the_language(header, language):
    assert preferred(header) == language


def test_english_has_a_singular():
    assert say("en", "sign_in.wait", n=1).endswith("1 second.")
    assert say("en", "sign_in.wait", n=2).endswith("2 seconds.")
