import pytest

from yanshi_responder.tools.built_in.page_text import words_in


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ("<!doctype html><h1>天气</h1>\n<p>晴 &amp; 暖</p>", "天气 晴 & 暖"),
        ("<SCRIPT>if (a<b) x('</p>')</script>晴<style media=all>p{}</style >", "晴"),
        ('<!-- <p>旧的</p> --><a title="1 > 0">晴</a>', "晴"),
        ('<svg class="icon"/>1 < 2<svg><text>图</text></svg>', "1 < 2"),
        pytest.param("晴" + "<a " * 500_000, "晴", id="tags that are never closed"),
    ],
)
def test_only_the_words_that_a_page_shows_are_read(html, words):
    assert words_in(html) == words
