"""How likely the owner was to answer a window, and why the judge model was asked or not."""

from enum import StrEnum

from yanshi_contracts.common.base import Contract
from yanshi_contracts.common.words import Phrase, phrase


class Ground(StrEnum):
    FOLLOW_UP = "follow_up"
    """It comes from someone whom the twin was just talking with."""
    LIKELY = "likely"
    OVERDUE = "overdue"
    """It is unlikely, but the judge model has not been asked for long."""
    UNLIKELY = "unlikely"
    LITTLE_HISTORY = "little_history"
    """It is unlikely, but the owner has said too little here to go by that."""


class Factor(Contract):
    name: str
    times: float
    """What it multiplied the odds by, against an ordinary line."""

    @property
    def summary(self) -> Phrase:
        way = "up" if self.times > 1 else "down"
        what = phrase(f"contracts.judge.factor.{self.name}.{way}")
        return phrase("contracts.judge.likelihood.factor", what=what, times=self.times)


class Likelihood(Contract):
    ground: Ground
    chance: float
    """That the owner would have answered the window's likeliest line."""
    needed: float
    """The chance from which a window is `likely`."""
    factors: tuple[Factor, ...]
    """Those that mattered, the strongest first."""

    @property
    def summary(self) -> Phrase:
        ground = phrase(f"contracts.judge.ground.{self.ground.value}")
        return phrase(
            "contracts.judge.likelihood.summary",
            ground=ground,
            chance=self.chance,
            needed=self.needed,
        )
