"""Write the Alembic revision that brings a service's database up to its `tables.py`.

    python tools/revision.py judge "Add pauses"      a new revision
    python tools/revision.py judge "Create" --redo   replace the newest, which was never released

The service may also be `runtime`. Read what was written: Alembic cannot tell a rename from a drop.
"""

import argparse
import importlib
import subprocess
import sys
from typing import Any

from alembic import command
from sqlalchemy import TypeDecorator, create_engine

from yanshi_contracts.common.base import Service
from yanshi_runtime.database.migrate import alembic_config
from yanshi_runtime.database.revisions import revision_folders
from yanshi_runtime.database.tables import RuntimeRow


def plain_type(kind: str, item: Any, context: Any) -> Any:
    """A revision must not change when SQLModel does, so it names only SQLAlchemy's types."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("owner")
    parser.add_argument("message")
    parser.add_argument("--redo", action="store_true")
    options = parser.parse_args()

    is_runtime = options.owner == "runtime"
    service = Service.INGEST if is_runtime else Service(options.owner)
    folder = revision_folders(service)[0 if is_runtime else 1]
    folder.mkdir(parents=True, exist_ok=True)
    earlier = sorted(folder.glob("*.py"))
    if options.redo and earlier:
        earlier.pop().unlink()
    base = RuntimeRow if is_runtime else importlib.import_module(f"yanshi_{service}.tables").Base
    shared = RuntimeRow.metadata.tables

    with create_engine("sqlite://").begin() as connection:
        config = alembic_config(service, connection)
        command.upgrade(config, "heads")
        config.set_main_option("file_template", "%%(rev)s")
        config.attributes.update(
            target_metadata=base.metadata,
            render_item=plain_type,
            include_name=lambda name, kind, _: kind != "table" or (name in shared) == is_runtime,
        )
        name = f"{options.owner}_{len(earlier) + 1:04}"
        command.revision(
            config,
            options.message,
            autogenerate=True,
            rev_id=name,
            head=earlier[-1].stem if earlier else "base",
            version_path=str(folder),
        )
    written = folder / f"{name}.py"
    lines = written.read_text(encoding="utf-8").splitlines(keepends=True)
    written.write_text("".join(line for line in lines if "# ###" not in line), encoding="utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "format", "-q", written], check=True)


if __name__ == "__main__":
    main()
