"""Personas with their history, the starters, and the judge on trial."""

from typing import Annotated

from fastapi import APIRouter, Query

from yanshi_contracts.common.base import Id, Page
from yanshi_contracts.common.model_calls import usage_of
from yanshi_contracts.judge.personas import NewName, Persona, PersonaBody, PersonaVersion, Rollback
from yanshi_contracts.judge.trials import PastMoment, Trial, TriedVerdict
from yanshi_contracts.judge.turns import Snapshot
from yanshi_judge.chats.editor import ChatEditor
from yanshi_judge.personas import store as personas
from yanshi_judge.personas.deleting import delete_unused
from yanshi_judge.personas.renaming import rename
from yanshi_judge.snapshots import past
from yanshi_judge.snapshots.recalling import Recaller
from yanshi_judge.verdicts.model import ask_judge
from yanshi_runtime.clock import Clock
from yanshi_runtime.database.base import Database
from yanshi_runtime.database.transaction import Tx
from yanshi_runtime.http.routing import NO_CHANGE, Paging
from yanshi_runtime.models.client import dry_run_client
from yanshi_runtime.settings.root import Settings


def add_routes(
    router: APIRouter,
    settings: Settings,
    clock: Clock,
    database: Database,
    editor: ChatEditor,
    recaller: Recaller,
) -> None:
    @router.get("/personas")
    async def list_personas(paging: Paging) -> Page[PersonaVersion]:
        return await database.read(lambda tx: paging.page(tx, personas.LATEST, personas.from_row))

    @router.get("/personas/{name}")
    async def get_persona(
        name: Id, version: Annotated[int | None, Query(ge=1, lt=2**31)] = None
    ) -> Persona:
        return await database.read(
            lambda tx: (
                personas.at_version(tx, name, version) if version else personas.required(tx, name)
            )
        )

    @router.put("/personas/{name}")
    async def put_persona(name: Id, body: PersonaBody) -> Persona:
        """Replaces the whole persona, as a new version. Earlier runs keep the one that they had."""
        return await database.write(lambda tx: personas.put(tx, name, body, clock.now()))

    @router.delete("/personas/{name}")
    async def delete_persona(name: Id) -> Persona:
        """Deletes every version, unless a real chat speaks as it. Runs keep their snapshots."""
        return await database.write(lambda tx: delete_unused(tx, settings, editor, name))

    @router.post("/personas/{name}/rename")
    async def rename_persona(name: Id, to: NewName) -> Persona:
        """Its versions, chats and relationships follow. Runs keep the name that it had."""
        return await database.write(lambda tx: rename(tx, editor, name, to.name))

    @router.get("/personas/{name}/versions")
    async def list_versions(name: Id, paging: Paging) -> Page[PersonaVersion]:
        def read(tx: Tx) -> Page[PersonaVersion]:
            personas.required(tx, name)
            return paging.page(tx, personas.versions_of(name), personas.from_row)

        return await database.read(read)

    @router.post("/personas/{name}/rollback")
    async def roll_back(name: Id, to: Rollback) -> Persona:
        """Makes a new version with the words of an old one."""
        now = clock.now()
        return await database.write(lambda tx: personas.roll_back(tx, name, to.version, now))

    @router.get("/starters")
    async def list_starters() -> Page[Persona]:
        """The personas that Yanshi ships. Put one under a name to use it."""
        from yanshi_history.persona.files import starters  # It loads YAML.

        return Page(items=list(starters()))

    @router.post("/accounts/{account}/trials/snapshot", openapi_extra=NO_CHANGE)
    async def try_snapshot(account: str, moment: PastMoment) -> Snapshot:
        """The snapshot that live chat would make of a past moment. No model is called."""
        return await past.snapshot_of(
            moment, account, settings=settings, clock=clock, database=database, recaller=recaller
        )

    @router.post("/accounts/{account}/trials/verdict", openapi_extra=NO_CHANGE)
    async def try_verdict(account: str, trial: Trial) -> TriedVerdict:
        """What the judge model makes of a snapshot. Nothing is stored."""
        async with dry_run_client(settings, "judge", clock) as model:
            judged = await ask_judge(model, account, trial.snapshot, trial.prompt, name=trial.model)
        opinion = judged.opinion
        return TriedVerdict(
            verdict=opinion.action if opinion else None,
            reason=opinion.reason if opinion else judged.failure,
            failure_phrase=judged.failure_phrase,
            snapshot=opinion.applied_to(trial.snapshot) if opinion else trial.snapshot,
            usage=usage_of(judged.calls),
        )
