"""No command overwrites a file that it has not saved."""

import pytest

from yanshi_cli.history.loading import save
from yanshi_cli.inspection import export
from yanshi_cli.setup import providers
from yanshi_runtime.settings.root import Settings


def contents(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def test_a_draft_or_report_keeps_each_different_file_that_it_replaces(tmp_path):
    for text in ("改了一晚上", "second", "second", "third"):
        save(tmp_path / "draft.yaml", text)

    assert contents(tmp_path) == {
        "draft.replaced-1.yaml": "改了一晚上",
        "draft.replaced-2.yaml": "second",
        "draft.yaml": "third",
    }


def test_an_export_keeps_the_earlier_one_whether_it_fails_or_not(tmp_path, monkeypatch):
    def failing(*_):
        yield {"text": "half"}
        raise KeyError

    file, settings = tmp_path / "all.jsonl", Settings(admin_token="a-token-0123456789")
    file.write_text("earlier")
    monkeypatch.setattr(export, "_messages", failing)
    with pytest.raises(KeyError):
        export.export(settings, file, None, None, as_csv=False)
    assert contents(tmp_path) == {"all.jsonl": "earlier"}

    monkeypatch.setattr(export, "_messages", lambda *_: [{}])
    export.export(settings, file, None, None, as_csv=False)
    assert contents(tmp_path) == {"all.jsonl": "{}\n", "all.replaced-1.jsonl": "earlier"}


def test_init_keeps_the_settings_whose_model_it_replaces(tmp_path):
    config = tmp_path / "yanshi.toml"
    providers.set_up(config, "ollama", None, "first", test=False)
    [first] = contents(tmp_path).values()
    providers.set_up(config, "ollama", None, "second", test=False)

    assert contents(tmp_path)["yanshi.replaced-1.toml"] == first
    assert '"second"' in contents(tmp_path)["yanshi.toml"]
