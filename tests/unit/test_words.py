"""The catalogue and the source agree: each code exists, with its arguments, and each is used."""

import ast
import re
from functools import cache
from pathlib import Path
from string import Formatter

from yanshi_contracts.common.words import phrase, texts_of

ROOT = Path(__file__).parents[2]
FOLDERS = {
    folder.name.removeprefix("yanshi_"): folder
    for pattern in ("cli/yanshi_*", "libs/*/yanshi_*", "services/*/yanshi_*")
    for folder in ROOT.glob(pattern)
    if folder.name != "yanshi_testkit"
}
CATALOGUE = {code: texts for package in FOLDERS for code, texts in texts_of(package).items()}
CODE = re.compile(rf"(?:{'|'.join(FOLDERS)})(?:\.\w+)+")
PAGES = "console.pages."
"""A page names its words by the rest of the code, which the console's own tests check."""
ONLY_IN_CHINESE = {"app"}
"""A chat app's name is Chinese, so an English prompt leaves it out."""


def source_files(suffix):
    return [file for folder in FOLDERS.values() for file in folder.rglob(f"*{suffix}")]


@cache
def syntax_nodes():
    """Returns each call, class and constant of the product, with its file."""
    return [
        (file, node)
        for file in source_files(".py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Call | ast.ClassDef | ast.Constant)
    ]


def name_of(node):
    return getattr(node, "id", getattr(node, "attr", ""))


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def arguments_of(text):
    return {re.split(r"[.\[]", name)[0] for _, name, _, _ in Formatter().parse(text) if name}


@cache
def worded_errors():
    """Returns the names of the errors that take a code first."""
    names = {"WordedError", "Invalid"}
    classes = [node for _, node in syntax_nodes() if isinstance(node, ast.ClassDef)]
    heirs = [each for each in classes if "__init__" not in (vars(n).get("name") for n in each.body)]
    while more := {each.name for each in heirs if names & set(map(name_of, each.bases))} - names:
        names |= more
    return names


def calls_of(names):
    for file, node in syntax_nodes():
        if isinstance(node, ast.Call) and name_of(node.func) in names:
            yield f"{file.parent.name}/{file.name}:{node.lineno}", node


def test_every_entry_has_both_languages_with_the_same_arguments():
    assert len(CATALOGUE) > 1000
    for code, texts in CATALOGUE.items():
        assert isinstance(texts, list) and len(texts) in (2, 3) and all(texts), code
        chinese, singular, plural = (arguments_of(texts[index]) for index in (0, 1, -1))
        assert chinese - ONLY_IN_CHINESE == plural - ONLY_IN_CHINESE >= singular, code


def test_every_code_in_the_source_exists_and_is_given_its_arguments():
    wrong = []
    for place, call in calls_of({"phrase", "say", *worded_errors()}):
        for code in (each.value for each in call.args[:2] if is_text(each)):
            given = {keyword.arg for keyword in call.keywords}
            if not CODE.fullmatch(code):
                continue
            if code not in CATALOGUE:
                wrong.append(f"{place}: there is no {code}")
            elif None not in given and (missing := arguments_of(CATALOGUE[code][0]) - given):
                wrong.append(f"{place}: {code} needs {missing}")

    assert wrong == []


def test_no_error_is_raised_with_a_sentence():
    wrong = []
    for place, call in calls_of({"phrase", *worded_errors()}):
        parts = (part for first in call.args[:1] for part in _own_parts(first))
        if any(is_text(part) and re.search(r"[^\w.]", part.value, re.ASCII) for part in parts):
            wrong.append(place)

    assert wrong == []


def _own_parts(node):
    """Yields the pieces of an expression, but not those of a call inside it."""
    if not isinstance(node, ast.Call):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _own_parts(child)


def test_every_entry_is_used():
    """A text that ends in `.` or `_` begins a code that is built from data, such as a state."""
    texts = {node.value for _, node in syntax_nodes() if is_text(node)}
    for template in source_files(".html"):
        texts.update(re.findall(r"""["']([\w.]+)(?=["'])""", template.read_text(encoding="utf-8")))
    texts -= {PAGES, f"{PAGES}shared."}
    beginnings = tuple(text for text in texts if re.fullmatch(r"\w[\w.]*\.(\w+_)?", text))

    def is_used(code):
        names = [code]
        if code.startswith(PAGES):
            key = code.removeprefix(PAGES)
            names += [key, key.removeprefix("shared.")]
            if key.count(".") > 1:  # A list of choices is named by its table.
                names.append(key.rpartition(".")[0])
        return any(name in texts or name.startswith(beginnings) for name in names)

    assert [code for code in CATALOGUE if not is_used(code)] == []


def test_a_list_is_joined_as_its_language_does():
    unknown = phrase("runtime.settings.no_account", name="x", accounts=["a", "b"])

    assert unknown.say("zh").endswith("a、b。") and unknown.say("en").endswith("a, b.")
