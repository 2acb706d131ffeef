import asyncpg

from yanshi_testkit.servers.postgres import Postgres
from yanshi_testkit.servers.program import Program, is_alive
from yanshi_testkit.waiting import eventually


async def test_a_kill_reaches_the_orphans_of_a_program(tmp_path):
    program = Program(["sh", "-c", "sleep 60 & sleep 60 &"], tmp_path / "log")
    program.start()
    await eventually(lambda: not program.running)
    orphans = program.processes()
    assert len(orphans) == 2
    await program.kill()
    assert not any(map(is_alive, orphans))


async def test_postgres_keeps_its_data_through_a_kill_and_a_restart():
    async with Postgres() as postgres:
        url = await postgres.create_database()
        connection = await asyncpg.connect(url)
        await connection.execute("CREATE TABLE kept AS SELECT 7 AS number")
        await connection.close()
        await postgres.kill()
        await postgres.start()
        await postgres.restart()
        connection = await asyncpg.connect(url)
        assert await connection.fetchval("SELECT number FROM kept") == 7
        await connection.close()
    assert not postgres.program.processes()
