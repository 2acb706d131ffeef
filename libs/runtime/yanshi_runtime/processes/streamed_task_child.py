"""The child's side of `long_work`: takes one order, and writes a line for each step."""

import pickle
import pkgutil
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import to_json

from yanshi_contracts.ingest.long_tasks import Stage
from yanshi_runtime.errors import SetupError, describe
from yanshi_runtime.text.incoming import clean

_EVERY_S = 0.25


def _say(**step: object) -> None:
    """Once the service is gone, this fails, and so ends the work."""
    sys.stdout.buffer.write(to_json(step) + b"\n")
    sys.stdout.buffer.flush()


@contextmanager
def _progress(stage: Stage, file: str = "") -> Iterator[Callable[[float], None]]:
    said_at = 0.0

    def advance(done: float) -> None:
        nonlocal said_at
        if time.monotonic() - said_at > _EVERY_S:
            said_at = time.monotonic()
            _say(stage=stage, file=file, done=round(done, 3))

    advance(0)
    yield advance


def main() -> None:
    function, settings, arguments = pickle.load(sys.stdin.buffer)
    try:
        _say(result=pkgutil.resolve_name(function)(settings, _progress, *arguments))
    except SetupError as error:
        _say(error=clean(str(error)))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        _say(error=f"A fault in Yanshi: {describe(error)} at {place}. Please report it.")


if __name__ == "__main__":
    main()
