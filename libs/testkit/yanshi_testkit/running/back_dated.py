"""The `yanshi` command, with a clock that starts at the time in `CLOCK_STARTS_AT`."""

import os
from datetime import UTC, datetime
from unittest.mock import patch

from yanshi_cli.main import main
from yanshi_runtime.clock import Clock

if __name__ == "__main__":
    shift = datetime.fromisoformat(os.environ["CLOCK_STARTS_AT"]) - datetime.now(UTC)
    with patch.object(Clock, "now", lambda _: datetime.now(UTC) + shift):
        main()
