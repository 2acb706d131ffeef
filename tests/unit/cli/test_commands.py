"""A module in `commands/` is a subcommand."""

from typer.main import get_command

from yanshi_cli import commands
from yanshi_cli.main import build_app


def test_a_files_name_is_its_commands(tmp_path, monkeypatch):
    (tmp_path / "count_chats.py").write_text("def command(): ...")
    monkeypatch.setattr(commands, "__path__", [*commands.__path__, str(tmp_path)])
    assert {"count-chats", "import"} <= get_command(build_app()).commands.keys()
