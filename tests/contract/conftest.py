from datetime import UTC, datetime

import pytest


@pytest.fixture
def at_midday():
    """Settings with a time zone in which it is midday, so that no day ends during a test."""
    return {"accounts": {"main": {"timezone": f"Etc/GMT{datetime.now(UTC).hour - 12:+}"}}}
