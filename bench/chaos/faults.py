"""The faults, and the seeded order in which they come."""

import asyncio
import math
import random
import shutil
import signal
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil

from bench.chaos.deployment import NATS, POSTGRES, SUPERVISOR, Deployment, Place
from bench.chaos.evidence import Strike
from bench.chaos.load import Load
from yanshi_contracts.common.base import Service
from yanshi_testkit.fakes import endpoint
from yanshi_testkit.models import scripted
from yanshi_testkit.running.product import START_TIMEOUT_S
from yanshi_testkit.servers.program import is_alive
from yanshi_testkit.waiting import eventually

PAST_A_LEASE_S = 7
TURNS_TO_CATCH = 10
Fault = Callable[[random.Random], Awaitable[None]]


class Faults:
    def __init__(self, deployment: Deployment, load: Load, strikes: list[Strike]) -> None:
        self._deployment, self._load, self._strikes = deployment, load, strikes
        self._gewe, self._model = deployment.product.gewe, deployment.product.model
        self._refusing = asyncio.Lock()
        self._awaiting_send: list[Callable[[], None]] = []
        self._gewe.on_sent = lambda _: self._on_send()

    def plan(self, count: int, rng: random.Random) -> list[Fault]:
        """Every kind comes once before any comes again, so a short run has them all."""
        weights: dict[Fault, int] = {
            self.kill: 7,
            self.kill_mid_send: 3,
            self.kill_all: 1,
            self.stop: 3,
            self.freeze: 8,
            self.freeze_past_lease: 3,
            self.kill_nats: 4,
            self.lose_nats_store: 3,
            self.lose_index: 1,
            self.spoil_sends: 16,
            self.refuse_sends: 3,
            self.spoil_model: 12,
            self.repeat_callbacks: 6,
            self.delay_callbacks: 4,
        }
        if self._places(POSTGRES):
            weights |= {self.restart_postgres: 3, self.freeze_mid_turn: 3}
        faults = rng.sample(list(weights), len(weights))
        while len(faults) < count:
            faults += rng.sample(list(weights), sum(weights.values()), counts=weights.values())
        return faults[:count]

    async def kill(self, rng: random.Random) -> None:
        await self._end("kill", rng.choice(self._deployment.places), signal.SIGKILL)

    async def kill_mid_send(self, rng: random.Random) -> None:
        """The endpoint has the message, and the outbox dies before it hears so."""
        places = self._places(Service.OUTBOX)
        victims = [process for place in places for process in await _processes(place)]
        arrived = asyncio.Event()

        def strike() -> None:
            if not arrived.is_set():
                with self._strike("kill mid-send", Service.OUTBOX, stops_sends=True):
                    _signal(victims, signal.SIGKILL)
                arrived.set()

        self._awaiting_send.append(strike)
        with suppress(TimeoutError):
            await asyncio.wait_for(arrived.wait(), 10)
        strike()
        await self._back(victims, places)

    async def kill_all(self, rng: random.Random) -> None:
        places = self._deployment.places
        programs = [place.program for place in places if place.program]
        victims = [process for program in programs for process in program.processes()]
        with self._strike("kill", "all", stops_sends=True):
            _signal(victims, signal.SIGKILL)
        await self._back(victims, places)

    async def stop(self, rng: random.Random) -> None:
        """A planned restart of Yanshi, which excuses no `unknown`."""
        place = rng.choice(self._places(SUPERVISOR, *Service))
        await self._end("stop", place, place.stop_signal)

    async def freeze(self, rng: random.Random) -> None:
        await self._freeze("freeze", rng.choice(self._deployment.places), rng.uniform(0.2, 2))

    async def freeze_past_lease(self, rng: random.Random) -> None:
        await self._freeze("long freeze", rng.choice(self._deployment.places), PAST_A_LEASE_S)

    async def freeze_mid_turn(self, rng: random.Random) -> None:
        """A responder waits on the model, and wakes after its turns were taken over."""
        place = rng.choice(self._places(Service.RESPONDER))
        await self._deployment.all_recovered()
        asked = len(self._model.requests)
        self._model.hold()
        await self._load.ask(rng, TURNS_TO_CATCH)
        with suppress(AssertionError):
            await eventually(lambda: len(self._model.requests) >= asked + TURNS_TO_CATCH, 3)
        # The answers are let go once the freeze has begun.
        asyncio.get_running_loop().call_later(0.2, self._model.release)
        await self._freeze("freeze mid-turn", place, PAST_A_LEASE_S + 2)

    async def kill_nats(self, rng: random.Random) -> None:
        await self._end("kill", self._places(NATS)[0], signal.SIGKILL)

    async def lose_nats_store(self, rng: random.Random) -> None:
        await self._lose_store("lose NATS's store", *self._places(NATS))

    async def lose_index(self, rng: random.Random) -> None:
        await self._lose_store("lose the index", *self._places(Service.MEMORY))

    async def restart_postgres(self, rng: random.Random) -> None:
        [place] = self._places(POSTGRES)
        await self._end("restart", place, place.stop_signal)

    async def spoil_sends(self, rng: random.Random) -> None:
        # These two rightly halt the account until its owner has seen to it.
        halting = (endpoint.Fault.BAD_TOKEN, endpoint.Fault.UNAUTHORIZED)
        fault = rng.choice([fault for fault in endpoint.Fault if fault not in halting])
        with self._strike("spoil sends", fault):
            self._gewe.misbehave(fault, 1 if fault is endpoint.Fault.HANG else rng.randint(1, 3))

    async def refuse_sends(self, rng: random.Random) -> None:
        async with self._refusing:
            with self._strike("refuse connections", "endpoint", stops_sends=True):
                await self._gewe.stop_listening()
            await asyncio.sleep(rng.uniform(0.5, 3))
            await self._gewe.listen()

    async def spoil_model(self, rng: random.Random) -> None:
        fault = rng.choice(list(scripted.Fault))
        with self._strike("spoil the model", fault):
            self._model.misbehave(fault, rng.randint(1, 3))

    async def repeat_callbacks(self, rng: random.Random) -> None:
        with self._strike("repeat callbacks", "webhook"):
            await self._load.repeat(rng, 30)

    async def delay_callbacks(self, rng: random.Random) -> None:
        with self._strike("delay callbacks", "webhook"):
            await self._load.delay(rng, 10)

    def _places(self, *roles: str) -> list[Place]:
        return [place for place in self._deployment.places if place.roles.intersection(roles)]

    async def _end(self, kind: str, place: Place, number: signal.Signals) -> None:
        async with place.struck:
            victims = await _processes(place)
            planned = number is signal.SIGTERM
            stops_sends = not planned and _carries_sends(place, SUPERVISOR)
            with self._strike(kind, place.name, stops_sends=stops_sends):
                place.told_to_stop = True
                _signal(victims if number is signal.SIGKILL else victims[:1], number)
                await _gone(victims)
        await self._back(victims, [place])

    async def _freeze(self, kind: str, place: Place, seconds: float) -> None:
        async with place.struck:
            victims = await _processes(place)
            with self._strike(kind, place.name, stops_sends=_carries_sends(place)):
                _signal(victims, signal.SIGSTOP)
                try:
                    await asyncio.sleep(seconds)
                finally:
                    _signal(victims, signal.SIGCONT)

    async def _lose_store(self, kind: str, place: Place) -> None:
        assert place.store
        async with place.struck:
            victims = await _processes(place)
            with self._strike(kind, place.name, stops_sends=_carries_sends(place)):
                # Frozen first, so that nothing restarts it before its store is gone.
                _signal(victims, signal.SIGSTOP)
                shutil.rmtree(place.store, ignore_errors=True)
                _signal(victims, signal.SIGKILL)
        await self._back(victims, [place])

    async def _back(self, victims: list[psutil.Process], places: list[Place]) -> None:
        await _gone(victims)
        for place in places:
            await self._deployment.recovered(place.port)

    def _on_send(self) -> None:
        while self._awaiting_send:
            self._awaiting_send.pop()()

    @contextmanager
    def _strike(self, kind: str, target: str, *, stops_sends: bool = False) -> Iterator[None]:
        strike = Strike(kind, target, time.time(), math.inf, stops_sends)
        self._strikes.append(strike)
        yield
        strike.end = time.time()


def _carries_sends(place: Place, *also: str) -> bool:
    return not place.roles.isdisjoint((Service.OUTBOX, POSTGRES, *also))


async def _processes(place: Place) -> list[psutil.Process]:
    return await eventually(place.processes, START_TIMEOUT_S)


async def _gone(victims: list[psutil.Process]) -> None:
    await eventually(lambda: not any(map(is_alive, victims)), START_TIMEOUT_S)


def _signal(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
