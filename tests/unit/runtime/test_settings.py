import pytest

from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.loading import load_settings

MODEL = (
    '[models.default]\nbase_url = "http://127.0.0.1:1/v1"\napi_key = "sk-secret"\nmodel = "big"\n'
)


@pytest.fixture
def load(tmp_path):
    def load(text="", **environ):
        path = tmp_path / "yanshi.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_settings(path, environ=environ)

    return load


def test_the_environment_wins_and_digits_stay_text(load):
    settings = load(
        MODEL + '[accounts.Main]\nendpoint = "sandbox"',
        YANSHI_MODELS__DEFAULT__API_KEY="0123",
        YANSHI_ACCOUNTS__MAIN__OWNER_IDS='["wxid_a"]',
        YANSHI_PORT="9000",
    )

    assert settings.models.default.api_key.get_secret_value() == "0123"
    assert (settings.accounts["Main"].owner_ids, settings.port) == (("wxid_a",), 9000)


def test_a_file_saved_by_notepad_reads_the_same(load):
    assert load(b"\xef\xbb\xbf" + MODEL.replace("\n", "\r\n").encode()) == load(MODEL)


def test_roles_inherit_but_a_key_never_goes_to_another_provider(load):
    elsewhere = '[models.memory]\nbase_url = "http://127.0.0.1:2/v1"'
    models = load(f'{MODEL}[models.judge]\nmodel = "small"\n{elsewhere}').models

    assert (models.resolve("reply").model, models.resolve("judge").model) == ("big", "small")
    assert models.resolve("judge").api_key.get_secret_value() == "sk-secret"
    assert models.resolve("memory").api_key is None
    assert models.resolve("embedding") is None


MISTAKES = {
    "misspelt key": (
        MODEL + 'api_kye = "sk-secret"',
        {},
        "models.default.api_kye. Did you mean api_key",
    ),
    "misspelt required key": ('[accounts.a]\nendpiont = "gewe"', {}, "Did you mean endpoint"),
    "key under the wrong table": (MODEL + 'admin_token = "sk-secret"', {}, "another table"),
    "misspelt variable": ("", {"YANSHI_ADMIN_TOKN": "sk-secret"}, "YANSHI_ADMIN_TOKN: unknown key"),
    "curly quotes": ("admin_token = “sk-secret”", {}, "line 1"),
    "not UTF-8": ("# 注释".encode("gbk"), {}, "UTF-8"),
    "half a model": ('[models.default]\napi_key = "sk-secret"', {}, "has no base_url"),
    "unknown endpoint": ('[accounts.a]\nendpoint = "pigeon"', {}, "accounts.a.endpoint"),
    "unknown zone": ('[accounts.a]\nendpoint = "sandbox"\ntimezone = "北京"', {}, "Asia/Shanghai"),
    "another database": ('database_url = "mysql://u:sk-secret@h/d"', {}, "postgresql://"),
}


@pytest.mark.parametrize(("text", "environ", "cause"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_gets_one_line_that_names_it_and_no_secret(load, text, environ, cause):
    with pytest.raises(SetupError) as raised:
        load(text, **environ)

    message = str(raised.value)
    assert cause in message and "\n" not in message and "sk-secret" not in message


def test_a_variable_can_spell_a_name_in_hex(load):
    file = '[accounts."小号"]\nendpoint = "gewe"'
    settings = load(file, YANSHI_ACCOUNTS__E5B08FE58FB7__APP_ID="wx_1")
    assert {name: each.app_id for name, each in settings.accounts.items()} == {"小号": "wx_1"}
