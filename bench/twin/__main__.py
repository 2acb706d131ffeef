"""`python -m bench.twin style | scale | upload | sample`."""

import argparse
import asyncio
import tempfile
from pathlib import Path

from bench.twin import made_up, scale, style

parser = argparse.ArgumentParser(prog="python -m bench.twin")
parser.add_argument("figure", choices=["style", "scale", "upload", "sample"])
parser.add_argument("--data", type=Path, default=Path("../shared/data"))
parser.add_argument("--messages", type=int, default=1_000_000)
parser.add_argument("--format", choices=["csv", "json"], default="csv")
parser.add_argument("--out", type=Path, default=Path("sample.json"), help="for `sample`")
options = parser.parse_args()

if options.figure == "style":
    style.measure(options.data)
elif options.figure == "sample":
    made_up.write_json(options.out, options.messages)
elif options.figure == "upload":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(scale.measure_upload(Path(folder), options.messages))
else:
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(scale.measure(Path(folder), options.messages, options.format))
