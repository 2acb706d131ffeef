import pytest

from yanshi_contracts.judge.chats import ChatChange
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.editing.owners import accounts_to_serve
from yanshi_runtime.settings.loading import load_settings
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.text.files import decoded

MODEL = (
    '[models.default]\nbase_url = "http://127.0.0.1:1/v1"\napi_key = "sk-secret"\nmodel = "big"\n'
)
ACCOUNT = '[accounts."小号"]\nendpoint = "gewe"\n'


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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_file_saved_by_notepad_reads_the_same(load, encoding):
    assert load((MODEL + ACCOUNT).replace("\n", "\r\n").encode(encoding)) == load(MODEL + ACCOUNT)


@pytest.mark.parametrize("text", ["。开\n", "字━它ﾟ天们", "(╯‵□′)╯︵┻━┻"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030"])
def test_short_or_untidy_text_is_not_taken_for_another_encoding(text, encoding):
    assert decoded(text.encode(encoding)) == text


TYPED = [
    ("region_id = 330000", 'region_id = "330000"'),
    ("token = 123456", 'token = "123456"'),
    ("owner_ids = [10001]", 'owner_ids = ["10001"]'),
    ('owner_ids = "wxid_x "', 'owner_ids = ["wxid_x"]'),
    ('owner_ids = "a，b、 c"', 'owner_ids = ["a", "b", "c"]'),
    ('owner_ids　= ["a"，"b"] # "D:\\new"', 'owner_ids = ["a", "b"]'),
    ('token = " t　"\nself_id = "me "', 'token = "t"\nself_id = "me"'),
    ('pacing = " OFF"\ntimezone = "asia/tokyo"', 'pacing = "off"\ntimezone = "Asia/Tokyo"'),
    ('owner_chat = "小号 / filehelper"', 'owner_chat = "小号/filehelper"'),
    ('base_url = "HTTP://127.0.0.1：1"', 'base_url = "http://127.0.0.1:1"'),
    ('limits.silent_hours = "1:00-6:00"', 'limits.silent_hours = "01:00-06:00"'),
    ('limits.silent_hours = "22：30 ～ 24：00"', 'limits.silent_hours = "22:30-00:00"'),
    ('token = "D:\\\\new"', "token = 'D:\\new'"),
]


@pytest.mark.parametrize(("typed", "meant"), TYPED)
def test_a_value_is_read_as_it_was_meant(load, typed, meant):
    assert load(ACCOUNT.replace("gewe", "GeWe") + typed) == load(ACCOUNT + meant)


def test_the_address_of_one_call_is_taken_for_its_base(load):
    assert load(MODEL.replace("/v1", "/v1/chat/completions").replace("big", "big ")) == load(MODEL)


def test_an_api_body_is_read_as_it_was_meant():
    typed = {"mode": "Live", "blocked": 10001, "keywords": ["报销，发票"], "digest_at": "9：05"}
    meant = {
        "mode": "live",
        "blocked": ["10001"],
        "keywords": ["报销", "发票"],
        "digest_at": "09:05",
    }
    assert ChatChange(**typed).model_dump(mode="json", exclude_unset=True) == meant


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
    "not text": (b"\x89PNG\xff\xff", {}, "UTF-8, UTF-16 or GBK"),
    "a key twice": (MODEL + 'api_key = "sk-secret"', {}, "line 5: api_key is set twice"),
    "Windows path": ('[tools.mcp.a]\ncommand = ["D:\\tools\\new\\b.exe"]', {}, "line 2: a Windows"),
    "relative Windows path": ('\ndata_dir = "my\\new"', {}, "line 2: a Windows path"),
    "a command line": ('[tools.mcp.a]\ncommand = "npx -y a"', {}, "write command as a list"),
    "no such hour": (ACCOUNT + 'limits.quiet_hours = "25:00-6:00"', {}, "quiet_hours"),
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


def test_the_check_inherits_from_the_judge_and_always_has_a_model_where_the_reply_does():
    def check_of(**models):
        return Settings(models=models).models.resolve("check")

    big = {"base_url": "http://model.test", "api_key": "key", "model": "big"}
    judge = {"model": "small", "extra_body": {"enable_thinking": False}}
    assert check_of(default=big).model == check_of(reply=big).model == "big"
    assert check_of(default=big, judge=judge).model == "small"
    own = check_of(default=big, judge=judge, check={"model": "strict"})
    assert (own.model, own.extra_body) == ("strict", judge["extra_body"])
    assert check_of(default=big, check={"base_url": "http://other.test"}).api_key is None
    assert check_of() is None


def test_a_new_pairing_leaves_no_account_with_the_earlier_owner(load):
    homes = {"earlier": "tg/bot:1", "group": "tg/-100", "own": "own/filehelper"}
    tables = [f'[accounts.{n}]\nendpoint = "gewe"\nowner_chat = "{h}"' for n, h in homes.items()]
    settings = load("\n".join([*tables, ACCOUNT, '[accounts.tg]\nendpoint = "telegram"']))

    assert accounts_to_serve(settings, "tg") == ["earlier", "小号", "tg"]
