"""Events and jobs whose handler failed, and what a retry of one comes to."""

from typing import Literal

from pydantic import AwareDatetime

from yanshi_contracts.common.base import STATEFUL_SERVICES, Contract, Service

KEY_CHARS = 16
ID_PATTERN = f"({'|'.join(STATEFUL_SERVICES)})-[0-9a-f]{{{KEY_CHARS}}}"

RetryOutcome = Literal["handled", "queued", "failed", "over"]


class SetAside(Contract):
    """An event or job that failed. It is listed without its content, which may be chat text."""

    id: str
    service: Service
    what: str
    """An event's subject, or a job's table."""
    error: str
    at: AwareDatetime
    retrying: bool
    """It is an act of privacy, which Yanshi tries again by itself until it succeeds."""


class Retried(Contract):
    outcome: RetryOutcome
    """`handled`; `queued`, and listed again if it fails again; `failed` again; or `over`, where
    its content is gone or its job has a final outcome. Only `failed` stays in the list."""
