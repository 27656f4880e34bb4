"""The suites, and the peers that suit each."""

import importlib
from dataclasses import dataclass

from benchmarks.cases import Case


@dataclass(frozen=True)
class Suite:
    function: str  # that yields its cases; imported late, so that a baseline loads only one suite
    peers: tuple[str, ...]
    is_seeded: bool = False
    peers_every: int = 1
    low_share: float | None = None  # large cases under this share of the limit are listed
    peers_on_low_only: bool = False

    def cases(self, shrink: int = 1, seed: int = 0) -> list[Case]:
        module, function = self.function.split(".")
        draw = getattr(importlib.import_module(f"benchmarks.{module}"), function)
        drawn = draw(shrink, seed) if self.is_seeded else draw(shrink)
        return list({case.key: case for case in drawn}.values())


SUITES = {
    "cases": Suite("cases.headline_cases", ("cupy", "torch", "compile", "jax", "cub")),
    "jobs": Suite("jobs.job_cases", ("cupy", "torch", "compile", "jax", "cub")),
    "fused": Suite(
        "fused.fused_cases", ("compile",), is_seeded=True, low_share=0.55, peers_on_low_only=True
    ),
    "sweep": Suite(
        "sweep.sweep_cases", ("cupy", "torch"), is_seeded=True, peers_every=19, low_share=0.6
    ),
    "patterns": Suite("patterns.pattern_cases", ("cupy", "torch"), is_seeded=True),
    "windows": Suite("windows.window_cases", (), low_share=0.6),
    "functions": Suite("functions.function_cases", ("cupy", "torch")),
    "ufuncs": Suite("functions.ufunc_cases", ("cupy", "torch")),
    "programs": Suite("programs.program_cases", ("cupy",)),
    "loops": Suite("loops.loop_cases", ("hand", "hand+fma")),
    "language": Suite("language.language_cases", ("hand", "built-in", "cupy", "torch")),
}
