"""`export` writes the prompts, for a model that sees nothing else. `score` takes its answers.

An answer file is a JSON object, from each prompt's id to the model's text.
"""

import argparse
import asyncio
from pathlib import Path

from bench.likeness.cases import read_answers, read_cases
from bench.likeness.exporting import export
from bench.likeness.owners import CASTS, owner_of
from bench.likeness.scoring import score

parser = argparse.ArgumentParser(prog="python -m bench.likeness", description=__doc__)
parser.add_argument("--key", type=Path, required=True, help="a folder for the real answers")
steps = parser.add_subparsers(dest="step", required=True)
exporting = steps.add_parser("export")
exporting.add_argument("data", type=Path, help="holds realtalk/ and cped/, each a messages.jsonl")
exporting.add_argument("prompts", type=Path, help="a folder for the prompts")
exporting.add_argument("--cast", choices=list(CASTS), default="second", help="whom to play")
exporting.add_argument(
    "--lessons", type=Path, metavar="KEY", help="an earlier run's, to learn from"
)
exporting.add_argument("--drafts", type=Path, nargs="+", default=[], help="that run's answers")
steps.add_parser("score").add_argument("answers", type=Path, nargs="+")
options = parser.parse_args()

if options.step == "export":
    earlier = read_cases(options.lessons) if options.lessons else []
    drafts = read_answers(options.drafts)
    owners = [owner_of(options.data, name, earlier, drafts) for name in CASTS[options.cast]]
    export(owners, options.prompts, options.key)
else:
    asyncio.run(score(options.key, options.answers))
