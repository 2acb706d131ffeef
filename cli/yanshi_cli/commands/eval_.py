from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from


def command(
    persona: Annotated[str, typer.Option(help="A name or a YAML file.")] = "laoyou",
    model: Annotated[str | None, typer.Option(help="Another model for the reply.")] = None,
    judge_model: Annotated[str | None, typer.Option(help="Another model for the judge.")] = None,
    only: Annotated[
        str | None, typer.Option(metavar="KIND", help="A kind of scene, or check.")
    ] = None,
    at_once: Annotated[int, typer.Option(min=1, max=32, help="Scenes at a time.")] = 4,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Score your models and persona on made-up scenes."""
    import asyncio

    from yanshi_cli.evaluation.scoring import evaluate
    from yanshi_cli.evaluation.trials import Trials, find_persona

    settings = settings_from(config, data, port)
    trials = Trials(settings, model=model, judge_model=judge_model)
    asyncio.run(evaluate(trials, find_persona(settings, persona), only, at_once))
