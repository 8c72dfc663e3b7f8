"""How to train. It is apart from `training`, so that it can be read without PyTorch."""

from __future__ import annotations

from dataclasses import dataclass

from ..base.errors import BlendSpaceError
from .network import Design


@dataclass(frozen=True)
class Settings:
    design: Design = Design()  # noqa: RUF009
    minutes: float = 10.0
    steps: int = 0  # instead of the minutes, for a run that comes out the same each time
    batch: int = 48
    mirror: bool = True
    critics: bool = True
    noise: bool = True
    device: str = ""  # "cpu", "cuda" and so on; empty takes a GPU where there is one
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.minutes < 1e6 or self.steps < 0 or self.seed < 0 or not 1 <= self.batch <= 65_536:
            raise BlendSpaceError("Give minutes above 0, steps and a seed of 0 or more, and a batch of 1 to 65,536.")
