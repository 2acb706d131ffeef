import json
import re
from pathlib import Path

from yanshi_contracts.judge.chats import ChatChange
from yanshi_judge.chats.tool_names import check_tools
from yanshi_responder.tools.skills.folders import find_skills
from yanshi_runtime.settings.root import Settings

CASES = Path(__file__).parents[2] / "cases" / "reported" / "skills"


def test_a_description_may_hold_a_colon():
    expected = json.loads((CASES / "expected.json").read_bytes())["split-bill"]["description"]
    skills = find_skills(CASES, Settings(tools={"skills_dir": CASES}))
    assert skills["split-bill"].about.say("zh") == expected


def test_skills_are_read_as_people_save_them_and_a_bad_one_costs_only_itself(tmp_path, caplog):
    good = "\n---\nargument-hint: [a] [b]\nmetadata:\n  by: me\nDescription：算账 #AA\n---\n除一下"
    saved = {
        "算 账/SKILL.md": good.encode("gbk"),
        "bill/skill.md": good.replace("\n", "\r\n").encode("utf-16"),
        "twice/SKILL.md": b"\n---\ndescription: a\ndescription: b\n---\n",
        "bare/SKILL.md": b"Divide it.",
    }
    for name, data in saved.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_bytes(data)
    settings = Settings(tools={"skills_dir": tmp_path})

    skills = find_skills(tmp_path, settings)

    described = {name: tool.about.say("zh") for name, tool in skills.items()}
    assert described == {"bill": "算账 #AA", "算 账": "算 账: 算账 #AA"}
    assert all(re.fullmatch(r"skill_\w+", tool.name, re.ASCII) for tool in skills.values())
    check_tools(settings.tools, ChatChange(tools=[f"skill:{name}" for name in skills]).tools)
    assert [record.fields["cause"][:32] for record in caplog.records] == [
        "line 1: it must start with a des",
        "line 4: description is set twice",
    ]
