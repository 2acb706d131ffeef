"""Sessions and sign-in links. Signed with the admin token, they need no store and die with it."""

import hmac
import secrets
from datetime import datetime, timedelta
from enum import Enum

SIGN_IN = "/sign-in"


class TokenKind(Enum):
    """What a token is for. The value is how long the token lasts."""

    LINK = timedelta(minutes=30)
    SESSION = timedelta(days=14)


class SignedTokens:
    def __init__(self, admin_token: str) -> None:
        self._key = admin_token.encode()

    def issue(self, kind: TokenKind, now: datetime) -> str:
        claim = f"{int((now + kind.value).timestamp())}.{secrets.token_hex(8)}"
        return f"{claim}.{self._signature(kind.name, claim)}"

    def is_valid(self, kind: TokenKind, given: str, now: datetime) -> bool:
        claim, _, signature = given.rpartition(".")
        is_ours = is_same_secret(signature, self._signature(kind.name, claim))
        return is_ours and int(claim.partition(".")[0]) > now.timestamp()

    def link(self, base_url: str, now: datetime) -> str:
        return f"{base_url.rstrip('/')}{SIGN_IN}?code={self.issue(TokenKind.LINK, now)}"

    def csrf_token(self, session: str) -> str:
        return self._signature("CSRF", session)

    def is_admin_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), self._key)

    def _signature(self, purpose: str, claim: str) -> str:
        return hmac.digest(self._key, f"console {purpose} {claim}".encode(), "sha256").hex()[:32]


def serial_of(issued: str) -> str:
    """Returns the part that tells one token from another, and signs nobody in."""
    return issued.split(".")[1]


def is_same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
