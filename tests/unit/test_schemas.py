import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["schemas.py", "settings_page.py"])
def test_what_is_generated_matches_its_source(name):
    tool = Path(__file__).parents[2] / "tools" / name
    done = subprocess.run([sys.executable, tool, "--check"], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
