"""What the services know of an endpoint. Each states it in its folder of `yanshi_channels`."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, get_args

from yanshi_contracts.outbox.endpoints import LoginKind
from yanshi_contracts.outbox.sends import Bubble

if TYPE_CHECKING:
    from yanshi_runtime.settings.accounts import Account
    from yanshi_runtime.settings.root import Settings

Endpoint = Literal["gewe", "wechatpadpro", "ilink", "onebot", "telegram", "lark", "sandbox"]
"""The register of channels. Each name is a folder, whose `CHANNEL` is its record."""
NUMBERED_GROUP = "@group"
"""Added to a group's id that is a bare number like a person's, from a bridge or an export."""


@dataclass(frozen=True, kw_only=True)
class ChatApp:
    """The app that people chat in. Several endpoints may reach the same one."""

    name: str
    """What the Chinese prompts call the app. The English ones name none."""
    after_mention: str
    """What ends the name in an @."""
    sticker_stand_in: str
    """What is said in place of a sticker that cannot be sent."""
    group_by_id: Callable[[str], bool | None]
    """Whether a chat is a group, or None if only its messages can say."""
    is_automated: Callable[[str], bool]
    """Whether an id is a service's. Imported history has no decoder to say so."""
    built_in_names: Mapping[str, str] = field(default_factory=dict)
    """What the app calls the chats that it has of its own, by id."""
    starts_off: Callable[[str], bool] = lambda chat: False
    """Whether anyone can open this chat with a bot. Such a chat takes no mode from `*`."""
    bot_chat_prefix: str = ""
    """Comes before a person's id, in the id of their private chat with the bot."""
    person_prefix: str = ""
    """What begins a person's id, if that gives the id away in a text."""
    has_topics: bool = False
    """A chat may be divided into topics, and a reply belongs in that of the line it answers."""
    has_captions: bool = False
    """Media may come with its sender's words, which a model's description must not replace."""

    def id_of_exported(self, chat: str) -> str:
        """Returns an exported chat's id as this app has it: bare, if that tells a group."""
        number = chat.removesuffix(NUMBERED_GROUP)
        return number if self.group_by_id(number) else chat

    def written(self, bubble: Bubble) -> str:
        """The bubble's text as the chat shows it."""
        return bubble.with_mentions(self.after_mention)


@dataclass(frozen=True, kw_only=True)
class Callbacks:
    """The rules of an endpoint that posts to one URL for each token, which its driver registers."""

    app_id: Callable[[Any], str | None]
    """Reads the device that a payload is for, which picks among the token's accounts."""


@dataclass(frozen=True, kw_only=True)
class Channel:
    app: ChatApp
    settings: "type[Account]"
    """The model of `[accounts.NAME]`, with the endpoint's own keys and its pacing defaults."""
    login: LoginKind
    login_key: Literal["token", "app_id"] = "token"
    """The setting that names a login. When it changes, the stored login is dropped."""
    callbacks: Callbacks | None = None
    media_hosts: tuple[str, ...] = ()
    """The domains that its media comes from. They download even where a proxy hides their IPs."""
    send_gap_s: tuple[float, float] = (2, 5)
    """The least and the most time between two paced sends. GeWe advises these."""
    download_gap_s: tuple[float, float] = (4, 10)
    """The same between two downloads."""
    calls_through_proxy: bool = False
    """Yanshi's own calls go through the account's `proxy`. Otherwise the endpoint is given it."""
    silence_is_suspect: bool = False
    """A day with no message suggests a dead login, and the owner is alerted."""
    is_sandbox: bool = False
    """It reaches nobody, and a stand-in answers it while no model is set."""
    example: str = ""
    """The lines of the settings file that the first run offers."""


@cache
def channel(endpoint: str) -> Channel:
    """Returns an endpoint's record. Only those that are asked for are imported."""
    record: Channel = importlib.import_module(f"yanshi_channels.{endpoint}").CHANNEL
    return record


@cache
def person_prefixes() -> frozenset[str]:
    """Returns what begins a person's id, in each app where something does."""
    return frozenset(channel(each).app.person_prefix for each in get_args(Endpoint)) - {""}


def app_of(settings: "Settings", account: str) -> ChatApp:
    """Returns an account's app. Stored work can outlive its account, and then has the sandbox's."""
    known = settings.accounts.get(account)
    return channel(known.endpoint if known else "sandbox").app
