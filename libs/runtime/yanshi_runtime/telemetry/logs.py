"""Structured logs: one JSON object a line, on standard error. They hold no chat text."""

import logging
import traceback
from datetime import UTC, datetime

from pydantic_core import to_json

from yanshi_runtime.errors import describe


class Log:
    """Writes lines that each have a stable action name, and fields such as `trace`."""

    def __init__(self, name: str) -> None:
        self._logger = logging.getLogger(name)

    def info(self, action: str, **fields: object) -> None:
        self._log(logging.INFO, action, fields)

    def warning(self, action: str, **fields: object) -> None:
        self._log(logging.WARNING, action, fields)

    def bug(self, action: str, error: BaseException, **fields: object) -> None:
        self._log(logging.ERROR, action, fields | _error_fields(error))

    def _log(self, level: int, action: str, fields: dict[str, object]) -> None:
        if self._logger.isEnabledFor(level):
            # Not `Logger.log`, which walks the stack to find a caller that is never shown.
            record = logging.LogRecord(self._logger.name, level, "", 0, action, None, None)
            record.fields = fields
            self._logger.handle(record)


def _error_fields(error: BaseException) -> dict[str, object]:
    frames = traceback.extract_tb(error.__traceback__)
    return {"error": describe(error), "stack": [f"{f.filename}:{f.lineno}" for f in frames]}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "at": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "action": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            line |= _error_fields(record.exc_info[1])
        return to_json(line, fallback=str).decode()


def configure_logs(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    # Libraries stay at warning: below it they log URLs and bodies, which hold secrets and chat.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("yanshi").setLevel(level.upper())
    logging.raiseExceptions = False
