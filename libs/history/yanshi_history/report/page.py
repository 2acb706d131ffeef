"""The report as a page."""

from collections.abc import Container, Iterable, Mapping
from datetime import tzinfo

from yanshi_contracts.common.words import Language, is_known, say
from yanshi_contracts.ingest.history import StoredLine
from yanshi_history.pages import render
from yanshi_history.report.figures import Names, figures
from yanshi_history.report.tally import Tally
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
    """Returns the report of lines that come by chat and then time."""

    def words(key: str, **arguments: object) -> str:
        return say(language, f"history.report.{key}", **arguments)

    def kind_name(kind: str) -> str:
        return words(f"kind.{kind}" if is_known(f"history.report.kind.{kind}") else "kind.other")

    tally = Tally(zone, lines, groups)
    if not tally.slots:
        raise SetupError("history.report.nothing")
    known = {**tally.names, **{id: name for id, name in chat_names.items() if name}}
    shown = figures(tally, Names(known, groups, language if masked else None))
    return render("report", r=shown, t=words, kind_name=kind_name, w={"tag": words("tag")})
