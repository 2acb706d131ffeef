"""A service's report that its storage fails."""

from typing import ClassVar

from yanshi_contracts.common.base import Contract, Request, Service
from yanshi_contracts.common.words import Phrase


class StorageFaultNoted(Contract):
    """The outbox has the report, and tells the owner unless it lately has."""


class ReportStorageFault(Request[StorageFaultNoted]):
    """A disk is full, or a database is lost or damaged. An event could not be written."""

    subject: ClassVar[str] = "yanshi.request.report_storage_fault.v1"
    answered_by: ClassVar[Service] = Service.OUTBOX
    answer: ClassVar[type[Contract]] = StorageFaultNoted

    service: Service
    problem: str
    """The cause and the cure, in English."""
    problem_phrase: Phrase | None = None
