"""GeWe, hosted or self-hosted: a WeChat login that posts its messages to a callback URL."""

from typing import Any, Literal

from pydantic import Field

from yanshi_channels.wechat import WECHAT
from yanshi_contracts.outbox.endpoints import LoginKind
from yanshi_runtime.channels import Callbacks, Channel
from yanshi_runtime.settings.accounts import Account

_EXAMPLE = """\
public_url = "https://YOUR-PUBLIC-ADDRESS"
public_port = 8521

[accounts.main]
endpoint = "gewe"
base_url = "http://api.geweapi.com/gewe/v2/api"
token = "YOUR-TOKEN"
region_id = "YOUR-PROVINCE-CODE"
"""


class GeweAccount(Account):
    region_id: str | None = Field(default=None, pattern=r"^\d{6}$")
    """For the login, the code of the owner's province, such as 330000 for Zhejiang."""
    device: Literal["ipad", "mac"] = "ipad"
    """What a new login poses as. An iPad's face check needs an iPhone, and a Mac's does not."""


def _app_id(payload: Any) -> str | None:
    found = payload.get("Appid", payload.get("appid")) if isinstance(payload, dict) else None
    return str(found) if found else None


CHANNEL = Channel(
    app=WECHAT,
    settings=GeweAccount,
    login=LoginKind.QR_CODE,
    login_key="app_id",
    callbacks=Callbacks(app_id=_app_id),
    media_hosts=("geweapi.com", "wxapii.oos-hazz.ctyunapi.cn", "wxapii.oos-sccd.ctyunapi.cn"),
    silence_is_suspect=True,
    example=_EXAMPLE,
)
