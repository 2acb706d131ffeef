"""The report as a page."""

from collections.abc import Container, Iterable, Mapping
from datetime import tzinfo

from yanshi_contracts.common.words import Language
from yanshi_contracts.ingest.history import StoredLine
from yanshi_history.pages import render
from yanshi_history.report.figures import Names, figures
from yanshi_history.report.tally import Tally
from yanshi_history.report.wording import WORDING
from yanshi_runtime.errors import SetupError


def report_page(
    lines: Iterable[StoredLine],
    chat_names: Mapping[str, str],
    groups: Container[str],
    zone: tzinfo,
    language: Language,
    *,
    masked: bool,
) -> str:
    """`lines` come by chat, then time."""
    tally, words = Tally(zone, lines, groups), WORDING[language]
    if not tally.slots:
        raise SetupError("history.report.no_messages")
    known = {**tally.names, **{id: name for id, name in chat_names.items() if name}}
    shown = figures(tally, Names(known, groups, words.mask if masked else None))
    return render("report", r=shown, w=words)
