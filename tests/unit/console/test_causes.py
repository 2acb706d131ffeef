"""A refusal reads as Chinese on a Chinese page."""

import ast
from pathlib import Path

import pytest

from yanshi_console.site.causes import in_language, phrases

ROOT = Path(__file__).parents[3]
OF_LIBRARIES = (
    "Input ",
    "String ",
    "Field ",
    "(at line",
    "Invalid value",
    "Cannot ",
    "query.",
    "path.",
)
CASES = {
    "closeness: Input should be less than or equal to 100.": "closeness: 不能大于 100。",
    "a: Field required; b: Input should be greater than 0.5.": "a: 必须填写。b: 必须大于 0.5。",
    "Draft 3 is lapsed, and cannot be decided again.": "草稿 3 已经处理过或已过期，不会再发一次。",
    "unknown key a.b. Did you mean c?": "没有 a.b 这一项。是不是想写 c？",
    "There is no persona '{0}\\1'.": "没有人设 '{0}\\1'。",
    "Something new.": "Something new.",
}


@pytest.mark.parametrize(("english", "chinese"), CASES.items())
def test_a_refusal_is_put_in_chinese(english, chinese):
    assert in_language("zh", english) == chinese
    assert in_language("en", english) == english


def test_each_phrase_is_still_one_that_a_service_says():
    folders = ("services", "libs/channels", "libs/runtime", "libs/history", "cli")
    sources = (file.read_bytes() for each in folders for file in (ROOT / each).rglob("*.py"))
    nodes = (node for source in sources for node in ast.walk(ast.parse(source)))
    said = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))

    for english, chinese in phrases().items():
        assert chinese.count("{}") <= english.count("{}"), english
        if not english.startswith(OF_LIBRARIES):
            assert all(piece in said for piece in english.split("{}")), english
