import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / "tools"


@pytest.mark.parametrize("name", ["schemas.py", *sorted(p.name for p in TOOLS.glob("*_page.py"))])
def test_what_is_generated_matches_its_source(name):
    done = subprocess.run([sys.executable, TOOLS / name, "--check"], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
