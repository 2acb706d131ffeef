import subprocess
import sys
from pathlib import Path


def test_the_committed_schemas_match_the_contracts():
    tool = Path(__file__).parents[2] / "tools" / "schemas.py"
    done = subprocess.run([sys.executable, tool, "--check"], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
