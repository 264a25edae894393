"""What the command line chose."""

from dataclasses import dataclass

from bench.contenders import Contender


@dataclass(frozen=True)
class Options:
    only: frozenset[Contender]
    case: str
    runs: int | None
    zstd_level: int
    written_by: Contender
    rewrite: bool
    prepare: bool
    scale: float
    real_interval: bool

    def among(self, *able: Contender) -> list[Contender]:
        return [contender for contender in able if contender in self.only]

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def wants(self, case: str) -> bool:
        return not self.prepare and self.case.lower() in case.lower()
