"""What the scripts that write reference pages share. With `--check`, they only compare."""

import sys
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def write_page(name: str, text: str) -> None:
    page = DOCS / name
    if "--check" not in sys.argv:
        page.write_text(text, encoding="utf-8")
    elif page.read_text(encoding="utf-8") != text:
        sys.exit(f"Run `make schemas`. docs/{name} differs from the code.")


def row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
