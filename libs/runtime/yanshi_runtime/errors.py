"""Failures, sorted by what the caller does next. No message here holds chat text or a secret."""

from yanshi_contracts.common.words import Phrase, phrase


class WordedError(Exception):
    """Carries a code of the catalogue with its arguments. As a string, it is their English."""

    def __init__(self, cause: str | Phrase, /, **arguments: object) -> None:
        self.phrase = cause if isinstance(cause, Phrase) else phrase(cause, **arguments)
        super().__init__(self.phrase)


class SetupError(WordedError):
    """Yanshi cannot start as it is set up. The message gives the cause and the cure in a line."""


class Outage(WordedError):
    """Something that Yanshi depends on is down. The same work will succeed later."""


class BadInput(WordedError):
    """The caller sent something wrong. The message names what."""


class TooLarge(BadInput):
    pass


class Conflict(BadInput):
    """The thing has changed or closed since the caller saw it."""


class NotFound(BadInput):
    pass


def describe(error: BaseException) -> str:
    """Returns an error's text for a log. Most errors quote their input, so only the kind stays."""
    from pydantic import ValidationError  # Not at the top: `yanshi --help` imports this module.

    if isinstance(error, ValidationError):
        first = error.errors(include_input=False)[0]
        return f"invalid {'.'.join(map(str, first['loc'])) or 'data'}: {first['type']}"
    if isinstance(error, SetupError | Outage):
        return str(error)
    return type(error).__name__
