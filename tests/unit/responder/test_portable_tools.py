from yanshi_responder.tools.mcp.portable import portable_name, portable_schema
from yanshi_testkit.models.strict_tools import refusal_of_tools

WORD, NUMBER = {"type": "string"}, {"type": "integer"}


def test_every_name_is_one_that_providers_take_and_no_two_become_one():
    given = ["12306__余票", "12306__车次", "a__b.c", "a__b_c", "a__" + "x" * 70, "a__" + "x" * 71]
    names = [portable_name(name) for name in given]
    tools = [{"function": {"name": name, "parameters": {"type": "object"}}} for name in names]

    assert refusal_of_tools(tools) is None
    assert names[3] == "a__b_c"


def test_references_and_unions_become_plain_types():
    schema = {
        "$defs": {"Seat": {"properties": {"row": NUMBER}, "required": ["row", "missing"]}},
        "properties": {
            "seat": {"$ref": "#/$defs/Seat", "description": "座位"},
            "day": {"anyOf": [{"type": "null"}, WORD]},
            "kind": {"oneOf": [{"const": "G"}, {"const": "D"}]},
            "count": {"type": ["integer", "null"], "enum": [1, 2]},
            "stops": {"type": "array"},
            "anything": True,
        },
        "anyOf": [
            {"properties": {"from": WORD}, "required": ["day", "from"]},
            {"properties": {"to": WORD}, "required": ["day", "to"]},
        ],
    }
    seat = {"type": "object", "properties": {"row": NUMBER}, "required": ["row"]}

    assert portable_schema(schema) == {
        "type": "object",
        "properties": {
            "from": WORD,
            "to": WORD,
            "seat": seat | {"description": "座位"},
            "day": WORD,
            "kind": WORD | {"enum": ["G", "D"]},
            "count": NUMBER | {"description": "One of [1, 2]."},
            "stops": {"type": "array", "items": WORD},
            "anything": WORD,
        },
        "required": ["day"],
    }


def test_a_schema_that_holds_itself_stays_small():
    schema = {"properties": {str(number): {"$ref": "#"} for number in range(30)}}
    assert len(str(portable_schema(schema))) < 100_000
