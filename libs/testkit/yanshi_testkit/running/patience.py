"""Longer deadlines, for where the product goes on without an answer that is late.

A busy machine would else cut a search short, and a test would miss what it should find. A test of
such a deadline sets its own.
"""

from pkgutil import resolve_name

_DEADLINES_S = {
    "yanshi_console.gateway.hang_detection.HangDetector.probe_s": 10,
    "yanshi_judge.inbox.showing._NAMES_WITHIN_S": 10,
    "yanshi_judge.snapshots.recalling._TIMEOUT_S": 10,
    "yanshi_judge.wiring._PARTICIPATION_WITHIN_S": 10,
    "yanshi_memory.index.sync_dense.QUERY_TIMEOUT_S": 5,
    "yanshi_memory.recall.answering.SEARCH_TIMEOUT_S": 5,
    "yanshi_responder.replies.nicknames._TIMEOUT_S": 10,
}


def lengthen_deadlines() -> None:
    for path, seconds in _DEADLINES_S.items():
        owner, _, name = path.rpartition(".")
        assert resolve_name(path) < seconds, path
        setattr(resolve_name(owner), name, seconds)
