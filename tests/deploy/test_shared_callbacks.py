import pytest

from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.accounts import Account, check_shared_callbacks


def accounts(**credentials):
    return {
        name: Account.model_validate(
            {"endpoint": "gewe", "token": token, "hook_secret": hook_secret}
        )
        for name, (token, hook_secret) in credentials.items()
    }


def test_accounts_of_one_token_need_one_hook_secret():
    fine = {"a": ("t1", "h1"), "b": ("t1", "h1"), "c": ("t2", "h2"), "d": (None, "h3")}
    check_shared_callbacks(accounts(**fine))
    with pytest.raises(SetupError, match="a and e share a token"):
        check_shared_callbacks(accounts(**fine, e=("t1", "h4")))
