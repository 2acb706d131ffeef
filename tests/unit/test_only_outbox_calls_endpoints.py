"""Rule 8: only the outbox calls an endpoint or holds its credentials."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENDPOINT_CALLS = re.compile(
    r"X-GEWE-TOKEN|/message/(post|Send)|ilink/bot|getUpdates|open-apis|send_(group|private)_msg"
)
CREDENTIALS = {"token", "admin_key", "app_secret", "proxy"}
# These compare a token or blank it out. None sends it anywhere.
MAY_READ = {"receiving/payloads.py", "logins.py", "settings/root.py", "settings/accounts.py"}


def test_no_other_code_knows_an_endpoints_calls_or_reads_its_credentials():
    parts = [ROOT / "cli", ROOT / "libs" / "runtime", *(ROOT / "services").iterdir()]
    files = [file for part in parts if part.name != "outbox" for file in part.rglob("*.py")]
    drivers = ("*/driver.py", "*/driver/*.py", "driving/*.py")
    channels = (ROOT / "libs" / "channels").rglob("*.py")
    files += [file for file in channels if not any(map(file.match, drivers))]
    assert len(files) > 100
    for file in files:
        source = file.read_text(encoding="utf-8")
        assert not ENDPOINT_CALLS.search(source), file
        assert "yanshi_channels.driving" not in source, file
        if not any(map(file.match, MAY_READ)):
            nodes = ast.walk(ast.parse(source))
            assert not CREDENTIALS & {n.attr for n in nodes if isinstance(n, ast.Attribute)}, file
