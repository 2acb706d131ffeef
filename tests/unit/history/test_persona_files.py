import json
from pathlib import Path

import pytest

from yanshi_contracts.judge.personas import Character
from yanshi_history.persona.files import as_yaml, character_of, persona_from_file, starters
from yanshi_runtime.errors import SetupError

CASES = Path(__file__).parents[2] / "cases" / "reported" / "personas"
EXPECTED = json.loads((CASES / "expected.json").read_bytes())


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
        return character_of(persona_from_file(str(tmp_path / "mine.yaml")))

    return read


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_each_reported_case(read, name, encoding):
    text = (CASES / name).read_text("utf-8").replace("\n", "\r\n")
    key, value = next(iter(EXPECTED[name].items()))
    if name == "key-twice.yaml":
        with pytest.raises(SetupError, match="line 4: limits is set twice, first at line 2"):
            read(text, encoding)
    else:
        assert read(text, encoding)[key] == value


LINES = ["666", "007", "no", "1:30", "[捂脸]", "[捂脸]哈", "@豆豆 来", "他说: 好", "#话题# 哈", "~"]
TYPED = [
    ("examples:\n" + "".join(f"  - {line}\n" for line in LINES), "examples", LINES),
    ('examples:\n-哈哈\n - "好"啊 # a remark\n-\n', "examples", ["哈哈", '"好"啊']),
    ("examples: [[捂脸], 6, '好'，'行']", "examples", ["[捂脸]", "6", "好", "行"]),
    ("aliases: 老偃", "aliases", ["老偃"]),
    ("aliases: 老偃、 偃哥 #a remark", "aliases", ["老偃", "偃哥"]),
    ("limits: 不谈钱，不借钱", "limits", ["不谈钱，不借钱"]),
    ("limits:", "limits", []),
    ("Voice：短句: 少标点\n  不列条目", "voice", "短句: 少标点 不列条目"),
    ("voice: |\n  a: b # c\n  - d\n", "voice", "a: b # c\n- d\n"),
    ("routine: Coach", "routine", "coach"),
]


@pytest.mark.parametrize(("typed", "key", "meant"), TYPED)
def test_a_value_is_read_as_it_was_meant(read, typed, key, meant):
    assert read(f"prompt: 你是老偃\n{typed}")[key] == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("alias: 老偃", "line 2: alias: a persona has no such key"),
        ("talkativeness: 5", "line 2: talkativeness"),
        ("  aliases: [老偃]", "line 2: it is not valid YAML"),
        ('voice: "见 D:\\new"', "line 2: a Windows path"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, typed, cause):
    with pytest.raises(SetupError, match=cause):
        read(f"prompt: 你是老偃\n{typed}")


def test_an_exported_persona_reads_back_the_same(read):
    awkward = (*LINES, "null", "a - b: c #d " * 20 + "e", "one\n- two\nkey: three", " 'x' ")
    for each in (*starters(), Character(prompt="note: " + "word " * 40, examples=awkward)):
        assert read(as_yaml(each)) == character_of(each)
        assert read(json.dumps(character_of(each), indent=0)) == character_of(each)
