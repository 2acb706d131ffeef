"""The settings file's text as people save and type it, and what is wrong with a line of it."""

import re
import tomllib
from importlib.resources.abc import Traversable
from typing import Any

from yanshi_contracts.common.words import phrase
from yanshi_runtime.errors import SetupError
from yanshi_runtime.text.files import decoded, loses_backslashes

_PLAIN = {"，": ",", "、": ",", "＝": "=", "＃": "#", "\u3000": " ", "\xa0": " "}
# Strings and comments are matched so that the punctuation inside them is passed over.
_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r'|(?P<folder>_dir[ \t]*+=[ \t]*+)?"(?P<quoted>(?:[^"\\\n]|\\[^\n])*+)"?'
    r"|'[^'\n]*+'?"
    rf"|[#＃][^\n]*|[{''.join(_PLAIN)}]",
    re.DOTALL,
)
_TWICE = re.compile(r"(?:Cannot overwrite a value|Duplicate inline table key).*\(at line (\d+)")
_KEY = re.compile(r"\s*([\w.-]+)\s*=")


def read_text(path: Traversable) -> str:
    """Returns the file's text, with plain punctuation between its values."""
    try:
        text = decoded(path.read_bytes())
    except UnicodeError:
        raise SetupError("runtime.text.not_text", file=path) from None
    except OSError as error:
        raise SetupError("runtime.settings.unreadable", path=path, cause=error.strerror) from None

    def plain(token: re.Match[str]) -> str:
        if token["quoted"] and loses_backslashes(token["quoted"], is_path=bool(token["folder"])):
            line = text.count("\n", 0, token.start()) + 1
            cause = phrase("runtime.text.windows_path")
            raise SetupError("runtime.settings.bad_line", path=path, line=line, cause=cause)
        return _PLAIN.get(token[0][0], token[0][0]) + token[0][1:]

    return _TOKEN.sub(plain, text)


def read_values(path: Traversable) -> dict[str, Any]:
    # Without a last line end, an error in the last line would not name it.
    text = read_text(path) + "\n"
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if twice := _TWICE.match(str(error)):
            key = _KEY.match(text.split("\n")[int(twice[1]) - 1])
            raise SetupError(
                "runtime.settings.set_twice",
                path=path,
                line=twice[1],
                key=key[1] if key else phrase("runtime.settings.a_key"),
            ) from None
        raise SetupError("runtime.settings.not_toml", path=path, cause=error) from None
