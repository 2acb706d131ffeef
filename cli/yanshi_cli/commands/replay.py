from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    runs: Annotated[list[str] | None, typer.Argument(help="Without any, the latest.")] = None,
    chat: Annotated[str | None, typer.Option(metavar="ID", help="Take this chat's latest.")] = None,
    last: Annotated[int, typer.Option(min=1, max=1000, help="How many of the latest.")] = 5,
    persona: Annotated[str | None, typer.Option(help="A name or a YAML file.")] = None,
    model: Annotated[str | None, typer.Option(help="Another model for the reply.")] = None,
    judge_model: Annotated[str | None, typer.Option(help="Another model for the judge.")] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Try stored runs with another persona or model. It sends nothing."""
    from yanshi_cli.evaluation.replaying import replay
    from yanshi_cli.evaluation.trials import find_persona
    from yanshi_cli.inspection.runs import fetch_run, latest_runs
    from yanshi_contracts.judge.trials import ReplayAsk
    from yanshi_runtime.http.api_client import ApiClient

    settings = settings_from(config, data, port)
    client = ApiClient(settings)
    other = None if persona is None else find_persona(settings, persona)
    if not runs:
        latest = latest_runs(client, settings, last, chat=chat or "", with_snapshot=True)
        runs = [run["id"] for run in latest]
    ask = ReplayAsk.model_construct(persona=other, model=model, judge_model=judge_model)
    replay(client, [fetch_run(client, settings, run) for run in runs], ask)
