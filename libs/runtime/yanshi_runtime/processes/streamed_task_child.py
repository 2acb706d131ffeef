"""The child's side of `streamed_task`: calls one function, and writes a line for each step."""

import json
import pickle
import pkgutil
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from pydantic_core import to_json

from yanshi_contracts.common.words import Phrase, phrase
from yanshi_contracts.ingest.long_tasks import Stage
from yanshi_runtime.errors import SetupError, describe
from yanshi_runtime.text.incoming import clean, parse_json

_EVERY_S = 0.25


def _write_step(**step: object) -> None:
    """Writes one line of JSON. Once the service is gone, the write fails and ends the work."""
    sys.stdout.buffer.write(to_json(step) + b"\n")
    sys.stdout.buffer.flush()


def _report_failure(cause: Phrase) -> None:
    # A file's name among the arguments may hold bytes that are not text.
    cleaned = parse_json(json.dumps(asdict(cause)).encode())
    _write_step(error=clean(str(cause)), error_phrase=cleaned)


@contextmanager
def _progress(stage: Stage, file: str = "") -> Iterator[Callable[[float], None]]:
    said_at = 0.0

    def advance(done: float) -> None:
        nonlocal said_at
        if time.monotonic() - said_at > _EVERY_S:
            said_at = time.monotonic()
            _write_step(stage=stage, file=file, done=round(done, 3))

    advance(0)
    yield advance


def main() -> None:
    function, settings, arguments = pickle.load(sys.stdin.buffer)
    try:
        _write_step(result=pkgutil.resolve_name(function)(settings, _progress, *arguments))
    except SetupError as error:
        _report_failure(error.phrase)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        _report_failure(phrase("runtime.processes.bug", error=describe(error), place=place))


if __name__ == "__main__":
    main()
