"""Write the JSON Schema of every contract to `libs/contracts/schemas`. `--check` only compares."""

import json
import sys
from pathlib import Path

from yanshi_contracts.common.base import Contract
from yanshi_contracts.common.registry import contracts

FOLDER = Path(__file__).parent.parent / "libs" / "contracts" / "schemas"


def schema_text(contract: type[Contract]) -> str:
    routing = {
        f"x-{name}": getattr(contract, name)
        for name in ("subject", "consumers", "answered_by")
        if name in contract.__class_vars__ and hasattr(contract, name)
    }
    return json.dumps(routing | contract.model_json_schema(), ensure_ascii=False, indent=1) + "\n"


def main() -> None:
    wanted = {f"{contract.__name__}.json": schema_text(contract) for contract in contracts()}
    stored = {file.name: file.read_text(encoding="utf-8") for file in FOLDER.glob("*.json")}
    drifted = sorted(name for name in wanted | stored if wanted.get(name) != stored.get(name))
    if "--check" in sys.argv and drifted:
        sys.exit(f"Run `make schemas`. These differ from their contracts: {', '.join(drifted)}")
    FOLDER.mkdir(exist_ok=True)
    for name in drifted:
        if name in wanted:
            (FOLDER / name).write_text(wanted[name], encoding="utf-8")
        else:
            (FOLDER / name).unlink()


if __name__ == "__main__":
    main()
