"""`yanshi replay`: stored snapshots against another persona or model, old beside new."""

from collections.abc import Sequence
from urllib.parse import quote

from yanshi_cli.inspection.costs import spent
from yanshi_cli.terminal import show, show_table
from yanshi_contracts.common.model_calls import Usage, added_up
from yanshi_contracts.judge.runs import RunInFull
from yanshi_contracts.judge.trials import ReplayAsk, Replayed
from yanshi_prompts.transcript import Transcript, as_data
from yanshi_runtime.http.api_client import ApiClient


def replay(client: ApiClient, runs: Sequence[tuple[str, RunInFull]], ask: ReplayAsk) -> None:
    """Each run comes with its account."""
    usage: list[Usage] = []
    for account, run in runs:
        show(f"Run {run.id}, in {run.chat}")
        if run.snapshot is None or run.snapshot.script is not None:
            show("  There is nothing to replay: it has no snapshot, or no model wrote it.\n")
            continue
        lines = Transcript(run.snapshot.timezone, "en").lines(run.snapshot.window)
        show(*(f"  {line}" for line in lines))
        path = f"/accounts/{account}/runs/{quote(run.id, safe='')}/replay"
        replayed = client.ask(path, ask, Replayed)
        usage += replayed.usage
        old, new = replayed.old, replayed.new
        said = " / ".join(new.words) or (new.failure and f"({new.failure})")
        show_table(
            [
                ("", "old", "new"),
                ("  verdict", old.verdict, new.verdict),
                ("  reason", as_data(old.reason), as_data(new.reason)),
                ("  words", as_data(" / ".join(old.words)), as_data(said)),
            ]
        )
        show("")
    show(*spent(added_up(usage)), "Nothing was sent.")
