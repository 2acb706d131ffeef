"""A server leaves unused parts of its libraries out, and can still reach them."""

import subprocess
import sys

_SCRIPT = """
import sys
from yanshi_runtime.service.imports import leave_unused_modules_out
leave_unused_modules_out()
import httpcore2, yanshi_cli.running.server, uvicorn.lifespan.off
import yanshi_runtime.models.openai_client, yanshi_judge.tables
unused = ("h2", "click", "openai.types.batch", "sqlalchemy.dialects.postgresql")
print([name for name in unused if sys.modules.get(name)])
from openai.types import Batch
from uvicorn import run
print(Batch.__name__, run.__name__)
"""


def test_what_is_left_out_is_loaded_when_asked_for():
    ran = subprocess.run(
        [sys.executable, "-c", _SCRIPT], capture_output=True, text=True, check=True
    )
    assert ran.stdout.splitlines() == ["[]", "Batch run"]
