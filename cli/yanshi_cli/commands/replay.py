from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    runs: Annotated[list[str] | None, typer.Argument(help="Without any, the latest.")] = None,
    chat: Annotated[str | None, typer.Option(help="Only this chat, by name or id.")] = None,
    last: Annotated[int, typer.Option(min=1, max=1000, help="How many of the latest.")] = 5,
    persona: Annotated[str | None, typer.Option(help="A name or a YAML file.")] = None,
    model: Annotated[str | None, typer.Option(help="Another model for the reply.")] = None,
    judge_model: Annotated[str | None, typer.Option(help="Another model for the judge.")] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Try stored runs with another persona or model. It sends nothing."""
    from urllib.parse import quote

    from yanshi_cli.evaluation.trials import find_persona
    from yanshi_cli.inspection.costs import spent
    from yanshi_cli.inspection.runs import fetch_run, latest_runs
    from yanshi_cli.terminal import show, show_table
    from yanshi_contracts.common.model_calls import Usage, added_up
    from yanshi_contracts.judge.trials import ReplayAsk, Replayed
    from yanshi_history.tasks.chat_names import chat_id
    from yanshi_prompts.transcript import Transcript, as_data
    from yanshi_runtime.http.api_client import ApiClient

    settings = settings_from(config, data, port)
    client = ApiClient(settings)
    other = None if persona is None else find_persona(settings, persona)
    if not runs:
        only = chat_id(client, settings.accounts, chat) if chat else ""
        latest = latest_runs(client, settings, last, chat=only, with_snapshot=True)
        runs = [run["id"] for run in latest]
    ask = ReplayAsk.model_construct(persona=other, model=model, judge_model=judge_model)
    usage: list[Usage] = []
    for account, run in [fetch_run(client, settings, each) for each in runs]:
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
                ("  verdict", old.verdict, new.verdict or "none: the model failed"),
                ("  reason", as_data(old.reason), as_data(new.reason)),
                ("  words", as_data(" / ".join(old.words)), as_data(said)),
            ]
        )
        show("")
    show(*spent(added_up(usage)), "Nothing was sent.")
